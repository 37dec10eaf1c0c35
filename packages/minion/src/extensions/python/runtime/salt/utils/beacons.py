from salt import _strict

__getattr__ = _strict(__name__)


def list_to_dict(config):
    return {key: value for item in config for key, value in item.items()}


def remove_hidden_options(config, whitelist):
    def is_hidden(item):
        return any(key.startswith("_") and key not in whitelist for key in item)

    config[:] = [item for item in config if not is_hidden(item)]
    return config
