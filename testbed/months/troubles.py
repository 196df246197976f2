"""What goes wrong in a fleet. Each function begins its trouble now, and schedules the rest of it."""

from collections.abc import Callable
from functools import partial

from testbed.months.world import Fault, World

_HOUR = 3600
_DAY = 24 * _HOUR
_FAULTS: tuple[Fault, ...] = (0.5, 0.3, "crash", "hang")


def _some_node(world: World) -> str:
    return world.chance.choice(sorted(name for name, machine in world.machines.items() if machine.is_sound))


def _repair(world: World, name: str) -> None:
    if name in world.machines:
        world.machines[name].fault = None
        world.advertise(name)
        world.reboot(name)


def _set_fleet_fault(world: World, fault: Fault | None, reboots: bool) -> None:
    world.fleet_fault = fault
    for name in world.machines if reboots else ():
        world.reboot(name)


def of_the_fleet(world: World, fault: Fault, reboots: bool) -> None:
    """A dead switch, or a rollout. It outlasts a pass, so that the guard must meet it."""
    _set_fleet_fault(world, fault, reboots)
    world.later((1 if reboots else 9) * _DAY, partial(_set_fleet_fault, world, None, reboots))


def slow_rack(world: World) -> None:
    """One switch halves the speed of its nodes, which have just rebooted. A fleet of one rack has no such trouble."""
    names = [name for name, machine in world.machines.items() if machine.rack == 0]
    if not 4 <= len(names) < len(world.machines):
        return
    world.slow_rack = 0
    for name in names:
        world.reboot(name)
    world.later(_DAY, partial(setattr, world, "slow_rack", None))


def drift(world: World, day: int = 1) -> None:
    world.fleet_fault = 0.99**day if day < 50 else None
    if day < 50:
        world.later(_DAY, partial(drift, world, day + 1))


def lost_gpu(world: World) -> None:
    name = _some_node(world)
    world.advertise(name, gpus=7)
    world.later(2 * _DAY, partial(_repair, world, name))


def faulty_nodes(world: World, count: int) -> None:
    """The last is repaired long after the others, which leaves room under the cap."""
    for at in range(min(count, max(len(world.machines) // 3, 1))):
        name = _some_node(world)
        world.machines[name].fault = world.chance.choice(_FAULTS)
        world.later((10 if at else 14) * _DAY, partial(_repair, world, name))


def faulty_new_nodes(world: World, count: int, fault: Fault | None = None) -> None:
    for _ in range(count):
        name = f"new-{world.chance.getrandbits(24):06x}"
        world.join(name, 0, fault or world.chance.choice(_FAULTS), gated=True, wait=world.chance.choice((0, 240)))
        world.later(_DAY, partial(world.remove, name))


def replaced_under_its_name(world: World) -> None:
    """By a machine that is as faulty, after eight hours of doubt."""
    world.join("again", 0, 0.5, gated=True)
    world.later(8 * _HOUR, partial(world.join, "again", 0, 0.5, gated=True))
    world.later(_DAY, partial(world.remove, "again"))


def operator_outage(world: World) -> None:
    faulty_new_nodes(world, 1)
    world.is_operator_down = True
    world.later(13 * 60, partial(setattr, world, "is_operator_down", False))


def extra_adapter(world: World) -> None:
    world.join("odd", gated=True)
    world.advertise("odd", extra_adapters=1)
    world.later(10 * _DAY, partial(world.remove, "odd"))


def busy_rack(world: World) -> None:
    """No label shows the racks. One node reboots while the rest of its rack has work for a day."""
    world.across_racks = 0.8
    name = _some_node(world)

    def hold(hours: int) -> None:
        for other, machine in world.machines.items():
            machine.busy = other != name and machine.rack == world.machines[name].rack
        if hours:
            world.later(_HOUR, partial(hold, hours - 1))
        else:
            world.across_racks = 1

    world.reboot(name)
    hold(24)


def congestion(world: World) -> None:
    """For an hour, each link is shared 15% of the time, in bursts of ten minutes. All nodes have just rebooted."""

    def minute(left: int) -> None:
        for machine in world.machines.values():
            if not left or (machine.congested < 1 and world.chance.random() < 1 / 10):
                machine.congested = 1
            elif machine.congested == 1 and world.chance.random() < (0.15 if left == 60 else 0.15 / 8.5):
                machine.congested = world.chance.uniform(0.5, 0.8)
        if left:
            world.later(60, partial(minute, left - 1))

    for name in list(world.machines)[:32]:
        world.reboot(name)
    minute(60)


# Each with the days after which the fleet is sound again.
TROUBLES: dict[str, tuple[Callable[[World], None], int]] = {
    "dead switch": (partial(of_the_fleet, fault="crash", reboots=False), 10),
    "all hang": (partial(of_the_fleet, fault="hang", reboots=False), 10),
    "rollout to 76%": (partial(of_the_fleet, fault=0.76, reboots=True), 2),
    "rollout to 50%": (partial(of_the_fleet, fault=0.5, reboots=True), 2),
    "rollout to 10%": (partial(of_the_fleet, fault=0.1, reboots=True), 2),
    "slow rack": (slow_rack, 2),
    "drift": (drift, 52),
    "lost GPU": (lost_gpu, 3),
    "faulty node": (partial(faulty_nodes, count=1), 15),
    "past the cap": (partial(faulty_nodes, count=5), 15),
    "faulty new node": (partial(faulty_new_nodes, count=1), 2),
    "slow new batch": (partial(faulty_new_nodes, count=6, fault=0.1), 2),
    "replaced": (replaced_under_its_name, 2),
    "operator outage": (operator_outage, 2),
    "extra adapter": (extra_adapter, 11),
    "busy rack": (busy_rack, 2),
    "congestion": (congestion, 1),
}
