"""What is read from an ARN, a queue's URL or a name."""

import pytest

from snsfilter.sns.arn import Place, name_and_qualifier

HERE = Place("eu-west-1", "111122223333")


@pytest.mark.parametrize(
    ("text", "name", "qualifier", "place"),
    [
        ("arn:aws:sqs:eu-west-1:111122223333:work.fifo", "work.fifo", "", HERE),
        ("https://sqs.eu-west-1.amazonaws.com/111122223333/work", "work", "", HERE),
        ("https://queue.amazonaws.com/111122223333/work/", "work", "", Place()),
        ("arn:aws:lambda:eu-west-1:111122223333:function:send", "send", "", HERE),
        ("arn:aws:lambda:eu-west-1:111122223333:function:send:7", "send", "7", HERE),
        ("111122223333:function:send", "send", "", Place()),
        ("send:live", "send", "live", Place()),
        ("send", "send", "", Place()),
    ],
)
def test_parts(text, name, qualifier, place):
    assert (name_and_qualifier(text), Place.of(text)) == ((name, qualifier), place)
