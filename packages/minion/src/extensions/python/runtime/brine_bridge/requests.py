"""What Brine may ask for."""

import inspect
import types
from inspect import Parameter

from . import dry_run, dunders, faults, modules

_VARIADIC = {Parameter.VAR_POSITIONAL: "rest", Parameter.VAR_KEYWORD: "keywords"}


def _describe_parameter(parameter):
    plain = "required" if parameter.default is Parameter.empty else "optional"
    described = {"name": parameter.name, "kind": _VARIADIC.get(parameter.kind, plain)}
    if type(parameter.default) in (str, int, float, bool):
        described["default"] = parameter.default
    return described


def _describe(name, function):
    parameters = inspect.signature(function).parameters.values()
    described = {
        "name": name,
        "doc": inspect.getdoc(function) or "",
        "parameters": [_describe_parameter(parameter) for parameter in parameters],
    }
    if inspect.isfunction(function):
        described["line"] = function.__code__.co_firstlineno
    return described


def _call_bound(function, given):
    """Calls with arguments that Brine has already matched to the parameters' names."""
    signature = inspect.signature(function)
    ordered = {name: given[name] for name in signature.parameters if name in given}
    bound = inspect.BoundArguments(signature, ordered)
    return function(*bound.args, **bound.kwargs)


def _call_with_wanted(function, offered):
    """Calls with those of the offered keywords that the function takes."""
    parameters = inspect.signature(function).parameters
    if not any(each.kind is Parameter.VAR_KEYWORD for each in parameters.values()):
        offered = {name: value for name, value in offered.items() if name in parameters}
    return function(**offered)


def load(path):
    loaded = modules.load(path)
    if not isinstance(loaded, modules.Loaded):
        return loaded and {"reason": loaded}
    functions = [_describe(*entry) for entry in loaded.functions.items()]
    return {"module": loaded.name, "functions": functions}


def call(path, name, given):
    dunders.context.pop("retcode", None)
    value = _call_bound(modules.function(path, name), given)
    return [value, int(dunders.context.pop("retcode", 0))]


def collect_grains(path, name):
    function = modules.function(path, name)
    offered = {"grains": dunders.grains.value(), "proxy": None}
    wanted = offered.keys() & inspect.signature(function).parameters.keys()
    return function(**{key: offered[key] for key in wanted})


def fetch_pillar(path, minion_id, args, kwargs):
    function = modules.function(path, "ext_pillar")
    third = list(inspect.signature(function).parameters.values())[2:3]
    # `- name:` with no settings gives None to a function that needs an argument.
    if not args and not kwargs and third and _describe_parameter(third[0])["kind"] == "required":
        args = [None]
    return function(minion_id, dunders.pillar.value(), *args, **kwargs)


def fetch_top(path):
    grains = dunders.grains.value()
    opts = {**dunders.opts.value(), "grains": grains}
    return _call_with_wanted(modules.function(path, "top"), {"opts": opts, "grains": grains})


def run_state(path, name, given):
    function, loaded = modules.function(path, name), modules.load(path)
    dry_run.begin_state(function)
    if loaded.needs_init:
        loaded.needs_init = not loaded.functions["mod_init"](dunders.low.value())
    return _call_bound(function, given)


def run_watch(path, name):
    offered = {key: value for key, value in dunders.low.items() if key not in ("state", "fun")}
    function = modules.function(path, "mod_watch")
    dry_run.begin_state(function)
    return _call_with_wanted(function, {**offered, "sfun": name})


def render(label, path, text, variables):
    names = {
        **variables,
        **dunders.NAMES,
        "salt": dunders.salt,
        "grains": dunders.grains,
        "pillar": dunders.pillar,
        "opts": dunders.opts,
    }
    module = types.ModuleType("rendered")
    module.__file__ = path
    faults.rendered_sources.add(label)
    vars(module).update(names)
    exec(compile(text, label, "exec"), vars(module))
    # `import salt.exceptions` takes the name `salt`. As in Salt, `run` gets the functions under it.
    vars(module).update(names)
    if not callable(getattr(module, "run", None)):
        raise SyntaxError("it must define run()", (label, 1, 1, ""))
    return module.run()


def inotify(name, *args):
    from . import inotify as calls

    return getattr(calls, name)(*args)


_OPERATIONS = {
    operation.__name__: operation
    for operation in (
        load,
        call,
        collect_grains,
        fetch_pillar,
        fetch_top,
        run_state,
        run_watch,
        render,
        inotify,
    )
}


def handle(operation, generation, settings, *args):
    modules.follow(generation)
    with dunders.frame(**settings):
        return _OPERATIONS[operation](*args)
