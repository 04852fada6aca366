import asyncio
import subprocess
import sys
import tomllib
import unittest

import pytest

from snsfilter import FilteredOut
from snsfilter.moto import UnsupportedMotoError, current, patch
from snsfilter.moto.versions import REQUIREMENT
from tests.corpus import ROOT
from tests.moto.topics import CIDR, Topic, moto, queue_arn, refusal, strings


def moto_methods():
    from moto.sns import models, responses

    owners = (
        models.SNSBackend,
        models.Subscription,
        models.FilterPolicyMatcher,
        responses.SNSResponse,
    )
    return {each for owner in owners for each in vars(owner).values() if callable(each)}


def miss_once():
    """Works only where moto is patched. Returns how many misses the patch then holds."""
    topic = Topic()
    topic.subscribe("queue", CIDR)
    topic.publish("outside", strings(ip="10.0.1.1"))
    return len(current().misses())


@pytest.fixture
def aws():
    with moto.mock_aws():
        yield


def test_patch_works_inside_and_outside_mock_aws():
    with moto.mock_aws(), patch():
        assert miss_once() == 1
    with patch(), moto.mock_aws():
        assert miss_once() == 1


def test_moto_is_left_as_it_was_even_after_an_error(aws):
    before = moto_methods()
    with pytest.raises(ZeroDivisionError), patch():
        1 / 0  # noqa: B018
    assert moto_methods() == before
    assert "Unrecognized match type cidr" in refusal(Topic().subscribe, "queue", CIDR)[1]
    with pytest.raises(RuntimeError, match="not patched"):
        current()


def test_patches_nest_and_may_stop_in_any_order(aws):
    with patch() as outer:
        with patch() as inner, outer:
            miss_once()
        assert (miss_once(), len(inner.misses())) == (2, 1)
    first, second = patch().start(), patch().start()
    first.stop()
    assert miss_once() == 1
    second.stop()
    with pytest.raises(RuntimeError, match="not been started"):
        second.stop()


def test_subscriptions_made_before_the_patch_are_filtered_by_it(aws):
    topic = Topic()
    topic.set(topic.subscribe("queue", {"tier": ["gold"]}), "FilterPolicyScope", "MessageBody")
    with patch():
        topic.publish('{"tier": "gold"}')
        topic.publish("{}", strings(tier="gold"))
    assert topic.bodies("queue") == ['{"tier": "gold"}']


def test_earlier_policy_that_sns_refuses_is_reported_until_it_is_replaced(aws):
    topic = Topic()
    arn = topic.subscribe("queue", {"a": []})
    with patch():
        text = refusal(topic.publish)[1]
        assert arn in text
        assert text.endswith("Empty arrays are not allowed")
        topic.set(arn, "FilterPolicy", "")
        topic.publish("hello")
    assert topic.bodies("queue") == ["hello"]


def test_subscription_that_outlives_the_patch_is_filtered_by_moto(aws):
    topic = Topic()
    with patch():
        topic.set(topic.subscribe("queue", {"tier": ["gold"]}), "FilterPolicyScope", "MessageBody")
    topic.publish('{"tier": "gold"}')
    topic.publish('{"tier": "basic"}')
    assert topic.bodies("queue") == ['{"tier": "gold"}']


@pytest.mark.parametrize("decorator", [patch, patch()], ids=["bare", "called"])
def test_decorated_function_starts_each_call_with_no_misses(aws, decorator):
    decorated = decorator(miss_once)
    assert [decorated(), decorated()] == [1, 1]


def test_coroutines_and_generators_are_patched_while_they_run(aws):
    @patch
    async def coroutine():
        return miss_once()

    @patch
    def generator():
        yield miss_once()

    @patch
    async def async_generator():
        yield miss_once()

    async def run():
        return [await coroutine(), *generator(), *[each async for each in async_generator()]]

    assert asyncio.run(run()) == [1, 1, 1]


class Inherited:
    def test_inherited(self, aws):
        assert miss_once() == 1


@patch()
@moto.mock_aws
class TestPlainClass(Inherited):
    @pytest.mark.parametrize("repeat", range(2))
    def test_method_takes_fixtures(self, repeat):
        assert miss_once() == 1

    @staticmethod
    def test_static_method():
        assert current().misses() == []

    class TestNested:
        def test_nested(self):
            assert miss_once() == 1


@moto.mock_aws
@patch()
class TestUnittestClass(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.patch = current()

    def setUp(self):
        miss_once()

    def test_sees_what_set_up_published(self):
        assert len(self.patch.misses()) == 1

    def test_sees_nothing_of_another_test(self):
        assert miss_once() == 2


def test_miss_is_explained_by_any_name_of_its_subscriber(topic, sns_filtering):
    arn = topic.subscribe("fraud", {"amount": [{"numeric": [">=", 500]}]})
    topic.subscribe("other", CIDR)
    message_id = topic.publish("order", strings(amount="640"))
    for name in (arn, queue_arn("fraud"), topic.urls["fraud"], "fraud"):
        [miss] = sns_filtering.misses(name)
        assert miss.reason is miss.explanation.metric is FilteredOut.MESSAGE_ATTRIBUTES
    text = sns_filtering.explain("fraud")
    assert text.startswith(f"message {message_id} `order`\nfraud: filtered out")
    assert 'saw "640"' in text
    assert "other" not in text


def test_explanation_says_when_no_filter_is_to_blame(topic, sns_filtering):
    topic.subscribe("queue")
    assert sns_filtering.explain().startswith("no message was published")
    topic.publish()
    assert (
        sns_filtering.explain("queue") == "of 1 message published, queue received 1 and missed none"
    )
    assert sns_filtering.explain("typo").endswith("check what is subscribed to the topic")


def test_only_the_latest_misses_are_kept(topic):
    topic.subscribe("rare", {"kind": ["rare"]})
    topic.subscribe("all-but-first", {"kind": [{"anything-but": "first"}]})
    with patch(keep=22) as bounded:
        for number in range(25):
            topic.publish(str(number), strings(kind="common" if number else "first"))
    assert [int(miss.message.body) for miss in bounded.misses()] == list(range(3, 25))
    assert bounded.explain().startswith("(2 earlier misses not shown)")
    assert bounded.explain("all-but-first").endswith("missed 1, too long ago to be kept")


@pytest.mark.parametrize(
    "break_moto",
    [
        lambda change, models: change.delattr(models.SNSBackend, "_validate_filter_policy"),
        lambda change, models: change.delattr(models.SNSBackend, "_find_subscription"),
        lambda change, models: change.delattr(models, "SNSBackend"),
        lambda change, models: change.setattr(models.SNSBackend, "publish", lambda self, x: x),
        lambda change, models: change.setattr(moto, "__version__", "5.3.0"),
        lambda change, models: change.setattr(moto, "__version__", "5.0.28"),
    ],
    ids=["hook", "helper", "class", "signature", "newer", "older"],
)
def test_moto_that_does_not_fit_is_refused_and_untouched(monkeypatch, break_moto):
    from moto.sns import models

    before = moto_methods()
    with monkeypatch.context() as change:
        break_moto(change, models)
        with pytest.raises(UnsupportedMotoError, match=f"cannot patch moto .*{REQUIREMENT}"):
            patch().start()
    assert moto_methods() == before


def test_server_mode_is_refused_since_the_patch_cannot_reach_the_server(monkeypatch):
    monkeypatch.setattr("moto.settings.TEST_SERVER_MODE", True)
    with pytest.raises(UnsupportedMotoError, match="snsfilter serve"):
        patch().start()


def test_the_extra_asks_for_the_versions_that_the_patch_accepts():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert REQUIREMENT in project["optional-dependencies"]["moto"]


def test_missing_extra_is_named():
    program = "import sys, snsfilter; sys.modules['moto'] = None; snsfilter.moto.patch().start()"
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "install the `moto` extra" in result.stderr


def test_fixture_is_there_for_a_project_that_opts_in(tmp_path):
    (tmp_path / "conftest.py").write_text('pytest_plugins = ["snsfilter.moto.fixtures"]')
    (tmp_path / "test_mine.py").write_text(
        "def test(sns_filtering): assert sns_filtering.explain()"
    )
    result = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, capture_output=True)
    assert b"1 passed" in result.stdout
