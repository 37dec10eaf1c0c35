"""A module written for Salt, which runs as it is."""


def label(separator="-"):
    """This host's system and its major release."""
    return separator.join([__grains__["os"], str(__salt__["grains.get"]("osmajorrelease"))])
