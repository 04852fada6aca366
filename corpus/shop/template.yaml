AWSTemplateFormatVersion: "2010-09-09"
Description: >-
  The shop of subscriptions.json. A logical ID cannot hold a hyphen, so fraud-check is fraudCheck.

Resources:
  orders:
    Type: AWS::SNS::Topic
    Properties:
      TopicName: orders

  email:
    Type: AWS::SNS::Subscription
    Properties:
      TopicArn: !Ref orders
      Protocol: sqs
      Endpoint: !GetAtt emailQueue.Arn
      RawMessageDelivery: true

  analytics:
    Type: AWS::SNS::Subscription
    Properties:
      TopicArn: !Ref orders
      Protocol: sqs
      Endpoint: !GetAtt analyticsQueue.Arn

  fraudCheck:
    Type: AWS::SNS::Subscription
    Properties:
      TopicArn: !Ref orders
      Protocol: lambda
      Endpoint: !GetAtt fraudFunction.Arn
      FilterPolicy:
        amount:
          - numeric: [">=", 500]

  partnerWebhook:
    Type: AWS::SNS::Subscription
    Properties:
      TopicArn: !Ref orders
      Protocol: https
      Endpoint: https://partner.example/orders
      FilterPolicy:
        country: [DE, FR]
        tags:
          - anything-but: b2b

  onCall:
    Type: AWS::SNS::Subscription
    Properties:
      TopicArn: !Ref orders
      Protocol: sqs
      Endpoint: !GetAtt onCallQueue.Arn
      FilterPolicy:
        amount:
          - numeric: [">=", 5000]

  goldCustomers:
    Type: AWS::SNS::Subscription
    Properties:
      TopicArn: !Ref orders
      Protocol: sqs
      Endpoint: !GetAtt goldCustomersQueue.Arn
      FilterPolicyScope: MessageBody
      FilterPolicy:
        customer:
          tier: [gold]

  emailQueue:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: email

  analyticsQueue:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: analytics

  onCallQueue:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: on-call

  goldCustomersQueue:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: gold-customers

  queuePolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref emailQueue, !Ref analyticsQueue, !Ref onCallQueue, !Ref goldCustomersQueue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: sns.amazonaws.com}
            Action: sqs:SendMessage
            Resource: "*"
            Condition:
              ArnEquals: {"aws:SourceArn": !Ref orders}

  fraudFunction:
    Type: AWS::Lambda::Function
    Properties:
      FunctionName: fraud-check
      Runtime: python3.13
      Handler: index.handler
      Role: !GetAtt fraudRole.Arn
      Code:
        ZipFile: |
          def handler(event, context):
              print(event["Records"][0]["Sns"]["Message"])

  fraudRole:
    Type: AWS::IAM::Role
    Properties:
      ManagedPolicyArns:
        - !Sub arn:${AWS::Partition}:iam::aws:policy/service-role/AWSLambdaBasicExecutionRole
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: lambda.amazonaws.com}
            Action: sts:AssumeRole

  fraudPermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref fraudFunction
      Action: lambda:InvokeFunction
      Principal: sns.amazonaws.com
      SourceArn: !Ref orders
