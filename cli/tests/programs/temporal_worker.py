"""A Temporal worker whose workflows leave their run as soon as they are signalled."""

import asyncio
import sys

from temporalio import workflow
from temporalio.client import Client
from temporalio.worker import UnsandboxedWorkflowRunner, Worker


@workflow.defn
class Order:
    """Finishes, or with `renews` continues as new."""

    def __init__(self) -> None:
        self.paid = False

    @workflow.signal
    def pay(self) -> None:
        self.paid = True

    @workflow.run
    async def run(self, renews: bool = False) -> None:
        await workflow.wait_condition(lambda: self.paid)
        if renews:
            workflow.continue_as_new(True)


async def main(address: str) -> None:
    client = await Client.connect(address)
    runner = UnsandboxedWorkflowRunner()
    await Worker(client, task_queue="orders", workflows=[Order], workflow_runner=runner).run()


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
