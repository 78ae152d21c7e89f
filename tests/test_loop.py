from copy import deepcopy
from unittest import mock

import pytest
import torch

from cropviewer.core.errors import CancelledError, CropviewerError
from cropviewer.core.progress import silent
from cropviewer.learning.checkpoints import Checkpoint
from cropviewer.learning.loop import Epochs, Schedule, fit

X = torch.randn(256, 16, generator=torch.Generator().manual_seed(0))
REVERSING = {"x": X, "y": X.flip(1)}
SHORT = Schedule(40, 32, 0.02)


def new_network():
    torch.manual_seed(0)
    nn = torch.nn
    return nn.Sequential(nn.Linear(16, 32), nn.BatchNorm1d(32), nn.Dropout(0.1), nn.Linear(32, 16))


def loss_of(network):
    return lambda batch: (network(batch["x"]) - batch["y"]).square().mean()


def jitter(batch):
    return batch | {"x": batch["x"] + 0.01 * torch.randn_like(batch["x"])}


def train(schedule=SHORT, progress=silent, validation=REVERSING, network=None, **options):
    network = network or new_network()
    curves = fit(
        network, loss_of(network), REVERSING, validation, schedule, progress, jitter, **options
    )
    return network.cpu(), curves


def failing_at(step, error):
    def progress(share, doing):
        if round(share * SHORT.steps) == step:
            raise error

    return progress


def test_the_loop_learns():
    network, curves = train(Schedule(150, 32, 0.05))
    assert loss_of(network)(REVERSING).item() == pytest.approx(curves.best.validation, abs=1e-6)
    assert curves.best.validation < 0.03
    assert curves.checks[-1].training < curves.checks[1].training


def test_weights_that_only_get_worse_are_not_kept():
    network, curves = train(validation={"x": X, "y": -X.flip(1)})
    assert (curves.step, curves.best.step) == (40, 0)
    torch.testing.assert_close(network.state_dict(), new_network().state_dict())


def test_stopping_early_checks_the_last_weights_too():
    network, curves = train(watch=lambda curves: curves.step == 13)
    assert curves.step == curves.best.step == 13
    assert loss_of(network)(REVERSING).item() == pytest.approx(curves.best.validation, abs=1e-6)


@pytest.mark.parametrize(("error", "save_every_s"), [(CancelledError, 1e9), (MemoryError, -1)])
def test_a_resumed_run_equals_an_uninterrupted_one(tmp_path, error, save_every_s):
    checkpoint, seen = Checkpoint(tmp_path / "run.safetensors", "this run"), []
    with mock.patch("cropviewer.learning.loop._SAVE_EVERY_S", save_every_s), pytest.raises(error):
        train(progress=failing_at(17, error), checkpoint=checkpoint)
    resumed, curves = train(checkpoint=checkpoint, watch=lambda curves: seen.append(curves.step))
    whole, whole_curves = train()
    assert seen[0] == 17
    assert curves == whole_curves
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict(), rtol=0, atol=0)


def test_a_checkpoint_of_another_run_or_a_damaged_one_is_not_resumed(tmp_path):
    path = tmp_path / "run.safetensors"
    train(watch=lambda curves: curves.step == 3, checkpoint=Checkpoint(path, "one"))

    def first_step(key):
        return train(watch=lambda curves: True, checkpoint=Checkpoint(path, key))[1].step

    with pytest.raises(CropviewerError, match="began with another model"):
        first_step("another")
    assert first_step("one") == 3
    path.write_bytes(path.read_bytes()[:-100])
    assert first_step("one") == 0


def test_frozen_layers_stay_as_they_are():
    network = new_network()
    network[0].requires_grad_(False)
    train(network=network)
    assert torch.equal(network[0].weight, new_network()[0].weight)
    assert not torch.equal(network[3].weight, new_network()[3].weight)


def test_a_run_that_breaks_down_says_what_to_do():
    with pytest.raises(CropviewerError, match="Lower the learning rate"):
        train(Schedule(40, 32, 1e30))


def test_epochs_are_plain_adam_through_every_example_in_turn():
    network, seen = new_network()[0], []
    twin, examples = deepcopy(network), {"x": 9 * X[:10], "y": X[:10].repeat(1, 2)}

    def noting(batch):
        seen.append({name: values.cpu() for name, values in batch.items()})
        return batch

    fit(network, loss_of(network), examples, examples, Epochs(3, 4, 0.01, 6), silent, noting)
    adam = torch.optim.Adam(twin.parameters(), 0.01)
    for batch in seen:
        adam.zero_grad()
        loss_of(twin)(batch).backward()
        adam.step()
    torch.testing.assert_close(network.cpu().state_dict(), twin.state_dict())
    assert [len(batch["x"]) for batch in seen] == [4, 4, 2] * 3
    epochs = torch.cat([batch["x"][:, 0] for batch in seen]).view(3, 10)
    assert (epochs.sort().values == examples["x"][:, 0].sort().values).all()
    assert not torch.equal(epochs[0], epochs[1])


def test_patience_ends_a_run_that_only_gets_worse():
    _, curves = train(Epochs(30, 64, 0.02, 6), validation={"x": X, "y": -X.flip(1)})
    assert (curves.steps, curves.step - curves.best.step) == (30 * 4, 6 * 4)
