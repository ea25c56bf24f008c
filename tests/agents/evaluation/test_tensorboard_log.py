"""The TensorBoard log, as TensorBoard reads it."""

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from euchre_env.agents.evaluation.tensorboard_log import Board


def test_a_resumed_log_replaces_the_steps_after_the_checkpoint(tmp_path):
    for resume_at, value in ((1, 10), (3, 20)):
        with Board(tmp_path, resume_at) as board:
            for step in range(resume_at, 5):
                board.scalars({"loss": value}, step)
    logged = EventAccumulator(str(tmp_path)).Reload().Scalars("loss")
    assert [(event.step, event.value) for event in logged] == [(1, 10), (2, 10), (3, 20), (4, 20)]
    # The rest of a name sorts in no useful order, so the two must differ in their seconds.
    assert len({file.name.split(".")[3] for file in tmp_path.iterdir()}) == 2
