from uuid import UUID

from snsfilter._native.ids import new_id


def test_ids_are_version_4_uuids_that_do_not_repeat():
    ids = [new_id() for _ in range(10_000)]
    assert len(set(ids)) == len(ids)
    assert all(str(UUID(each, version=4)) == each for each in ids)
