"""How a tree's returner finds its settings."""

from salt import _strict

__getattr__ = _strict(__name__)


def get_returner_options(virtualname=None, ret=None, attrs=None, **more):
    """The options that `attrs` names: from the job, its alternative config, the config or `defaults`."""
    job = ret if isinstance(ret, dict) else {}
    functions, defaults = more.get("__salt__"), more.get("defaults") or {}
    look_up = more.get("__opts__", {}).get if functions is None else functions["config.option"]
    prefixes = [virtualname]
    if job.get("ret_config"):
        prefixes.insert(0, f"{job['ret_config']}.{virtualname}")

    def candidates(key):
        for prefix in prefixes:
            group = look_up(prefix)
            yield group.get(key) if isinstance(group, dict) else None
            yield look_up(f"{prefix}.{key}")

    options = {name: defaults[name] for name in attrs or {} if name in defaults}
    for name, key in (attrs or {}).items():
        value = next((found for found in candidates(key) if found not in (None, "")), None)
        if value is not None:
            options[name] = value

    profile_name = options.get(more.get("profile_attr"))
    profile = profile_name and look_up(profile_name)
    for name, key in more.get("profile_attrs", {}).items() if profile else ():
        options[name] = profile.get(f"{virtualname}.{key}")
    return {**options, **job.get("ret_kwargs", {})}
