"""Filling the disk, in a child process so that the tests' own can still write."""

import multiprocessing
import resource

FORK = multiprocessing.get_context("fork")  # a new interpreter would spend far longer importing than training


def fill_the_disk(room=0):
    """From now on no file of this process can grow past ``room`` bytes."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))


def in_a_child(work):
    """What it returns, or what it raises."""
    ours, theirs = FORK.Pipe()

    def answer():
        try:
            theirs.send(work())
        except BaseException as error:
            theirs.send(repr(error))

    (child := FORK.Process(target=answer)).start()
    try:
        assert ours.poll(60), "it hangs"
        return ours.recv()
    finally:
        child.kill()
        child.join()
