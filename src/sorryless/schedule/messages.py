"""What other processes ask of a live run: to try an answer, or to stop a job."""

from collections.abc import Collection

from sorryless.execute.approaches import HINTED, MODEL
from sorryless.schedule.dispatch import Dispatcher
from sorryless.schedule.record import Started
from sorryless.store.ledger import Message, is_descendant
from sorryless.store.store import Store


def take_messages(store: Store, dispatcher: Dispatcher, running: Collection[Started]) -> None:
    for message in store.ledger.messages():
        if message.kind == "stop" and message.text == str(store.ledger.run):
            _stop(store, dispatcher, message)
            stopped = [job for job in running if is_descendant(job.id, message.subject)]
        elif message.kind == "answer" and dispatcher.is_searchable(message.subject):
            _answer(store, dispatcher, message)
            stopped = [job for job in running if job.choice.target.node_id == message.subject]
        else:
            continue
        for job in stopped:
            job.deadline.interrupt()


def _answer(store: Store, dispatcher: Dispatcher, message: Message) -> None:
    with store.change() as graph:
        node = graph.nodes[message.subject]
        earlier = tuple(a for a in node.attempts if a.approach not in (HINTED.name, MODEL.name))
        graph.note(node.id, answer=message.text, attempts=earlier, doubt=None)
        graph.reopen(node.id)
        store.log("answer", node.id, message.text)
        store.ledger.dismiss(message)
    dispatcher.reconsider(node.id)


def _stop(store: Store, dispatcher: Dispatcher, message: Message) -> None:
    """The job's node is parked with the lemmas under it, so that no new job takes them up."""
    jobs = [job for job in store.ledger.jobs() if is_descendant(job.id, message.subject)]
    with store.change() as graph:
        for job in jobs:
            if job.node in graph.nodes:
                graph.park(job.node, "it was stopped by the user", is_held=True)
                dispatcher.ended.add(job.node)
        store.ledger.dismiss(message)
