"""Runs a program's steps one after another, as a host that paces them does."""

from collections.abc import Awaitable, Callable, Iterator, Mapping
from functools import cached_property, partial

from ..backends.actions import Action, Finish, Player, Read, Send
from ..workload.steps import Compile, Dispatch, Step, Submit, Wait
from .gpu import Gpu
from .linking import Program
from .recording import Command, Launch, encode
from .transfers import Transfers

_FINISH = Finish()


class Playback:
    """Turns the steps into the backend's actions, once, and has the backend play them."""

    def __init__(
        self,
        gpu: Gpu,
        program: Program,
        commands: Mapping[Step, Command],
        transfers: Transfers,
        compile_afresh: Callable[[Dispatch], Awaitable[Launch]],
    ) -> None:
        self._gpu, self._program, self._commands = gpu, program, commands
        self._transfers, self._compile_afresh = transfers, compile_afresh
        self._sends: dict[tuple[Command, ...], Send] = {}

    async def play(self, repeats: int) -> None:
        """Runs this many iterations, and waits for the last."""
        if not self._program.host_paced:
            self._gpu.submit([self._commands[step] for step in self._program.steps] * repeats)
        elif len(self._players) == 1:
            await self._players[0](repeats)
        else:
            for _ in range(repeats):
                for player in self._players:
                    await player(1)
        if not (self._program.host_paced and isinstance(self._actions[-1], Finish | Read)):
            await self._gpu.backend.wait()

    @cached_property
    def _actions(self) -> list[Action | Compile]:
        """One iteration, with neighbouring commands in one command buffer."""
        actions: list[Action | Compile] = []
        waiting: list[Command] = []
        for part in self._parts():
            if not isinstance(part, Action | Compile | Submit):
                waiting.append(part)
                continue
            if waiting or isinstance(part, Submit):
                actions.append(self._send(tuple(waiting)))
                waiting = []
            if not isinstance(part, Submit):
                actions.append(part)
        return [*actions, self._send(tuple(waiting))] if waiting else actions

    def _parts(self) -> Iterator[Command | Action | Compile | Submit]:
        for step in self._program.steps:
            if step in self._commands:
                yield self._commands[step]
            elif isinstance(step, Compile | Submit):
                yield step
            elif isinstance(step, Wait):
                yield _FINISH
            else:
                yield from self._transfers.parts[step]

    def _send(self, commands: tuple[Command, ...]) -> Send:
        """Equal command buffers share an action, as a million steps may hold only a few."""
        if commands not in self._sends:
            self._sends[commands] = Send(partial(encode, commands=commands))
        return self._sends[commands]

    @cached_property
    def _players(self) -> list[Player]:
        """One for each Compile, which needs Python, and one for each stretch between them."""
        players: list[Player] = []
        stretch: list[Action] = []
        for action in self._actions:
            if isinstance(action, Compile):
                players += [self._gpu.backend.player(stretch)] if stretch else []
                players.append(partial(self._compile_and_run, action.dispatch))
                stretch = []
            else:
                stretch.append(action)
        return [*players, self._gpu.backend.player(stretch)] if stretch else players

    async def _compile_and_run(self, dispatch: Dispatch, repeats: int) -> None:
        for _ in range(repeats):
            self._gpu.submit([await self._compile_afresh(dispatch)])
