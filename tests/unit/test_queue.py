"""The order in which the operator takes up its work."""

import asyncio

from ncclbench.controllers.process.queue import Key, WorkQueue


def handled(queue):
    """By one worker, until the queue is empty."""
    names = []

    async def reconcile(key):
        names.append(key.name)

    async def drain():
        worker = asyncio.create_task(queue.work(reconcile))
        while len(queue):
            await asyncio.sleep(0)
        worker.cancel()

    asyncio.run(drain())
    return names


def key(name):
    return Key("NcclBenchmark", "default", name)


def test_new_resources_go_first_and_old_results_last():
    queue = WorkQueue()
    queue.add_last(key("old"))
    queue.add(key("running"))
    queue.add(key("new"), urgent=True)
    assert handled(queue) == ["new", "running", "old"]


def test_a_resource_is_handled_once_at_the_best_place_that_it_was_given():
    queue = WorkQueue()
    queue.add_last(key("old"))
    queue.add_last(key("raised"))
    queue.add(key("raised"))
    queue.add(key("kept"))
    queue.add_last(key("kept"))
    assert handled(queue) == ["raised", "kept", "old"]
