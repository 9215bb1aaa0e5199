"""`@bind_caller`, on each kind of function."""

import asyncio
import contextvars
import functools
import inspect

import pytest

from agent_telemetry.http import Caller, bind_caller, current_caller

CODEX, PI, AMP = (Caller(name, "agent") for name in ("codex", "pi", "amp"))


def hidden(function):
    """Stands for a decorator that knows nothing of coroutines or generators."""
    return functools.wraps(function)(lambda *arguments: function(*arguments))


each_disguise = pytest.mark.parametrize("disguise", [lambda f: f, functools.partial, hidden])


async def job():
    await asyncio.sleep(0)
    return current_caller()


def talk(seen):
    try:
        seen.append((yield current_caller()))
        with bind_caller(AMP):
            yield current_caller()
            yield current_caller()
    except KeyError:
        yield current_caller()
    finally:
        seen.append(current_caller())
    return "end"


async def talk_async(seen):
    try:
        seen.append((yield await job()))
        with bind_caller(AMP):
            yield await job()
            yield await job()
    except KeyError:
        yield await job()
    finally:
        seen.append(await job())


@pytest.mark.parametrize("function", [hidden, job, talk, talk_async])
def test_a_function_keeps_its_kind_name_and_signature(function):
    def described(each):
        kinds = inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction
        return each.__name__, inspect.signature(each), [is_kind(each) for is_kind in kinds]

    assert described(bind_caller(CODEX)(function)) == described(function)


@each_disguise
def test_concurrent_coroutines_each_have_their_own_caller(disguise):
    async def request():
        with bind_caller(PI):
            jobs = [bind_caller(caller)(disguise(job)) for caller in (CODEX, None)]
            return [
                *await asyncio.gather(*(each() for each in jobs * 2)),
                await jobs[0](),
                await job(),
            ]

    assert asyncio.run(request()) == [CODEX, None, CODEX, None, CODEX, PI]


@each_disguise
def test_a_generator_has_the_caller_and_its_consumer_does_not(disguise):
    generator = bind_caller(CODEX)(disguise(talk))(seen := [])
    with bind_caller(PI):
        assert (next(generator), current_caller()) == (CODEX, PI)
        assert (generator.send("sent"), current_caller()) == (AMP, PI)
    assert contextvars.Context().run(next, generator) == AMP  # As in a thread pool.
    assert generator.throw(KeyError()) == CODEX
    with pytest.raises(StopIteration, match="end"):
        next(generator)
    assert (seen, current_caller()) == (["sent", CODEX], None)


def test_a_generator_that_is_closed_cleans_up_with_the_caller():
    generator = bind_caller(CODEX)(talk)(seen := [])
    next(generator)
    generator.close()
    assert (seen, current_caller()) == ([CODEX], None)


@each_disguise
def test_an_async_generator_has_the_caller_and_its_consumer_does_not(disguise):
    async def consume():
        generator = bind_caller(CODEX)(disguise(talk_async))(seen := [])
        with bind_caller(PI):
            assert (await anext(generator), current_caller()) == (CODEX, PI)
            assert (await generator.asend("sent"), current_caller()) == (AMP, PI)
        assert await anext(generator) == AMP
        assert await generator.athrow(KeyError()) == CODEX
        assert [item async for item in generator] == []
        return seen, current_caller()

    assert asyncio.run(consume()) == (["sent", CODEX], None)


def test_async_generators_that_the_loop_closes_clean_up_with_the_caller(caplog):
    seen = []
    generators = [bind_caller(CODEX)(talk_async)(seen) for _ in range(20)]

    async def start():
        for generator in generators:
            await anext(generator)

    asyncio.run(start())
    assert (seen, caplog.records) == ([CODEX] * 20, [])
