from salt import _strict

__getattr__ = _strict(__name__)


class SaltException(Exception):
    def __init__(self, message=""):
        super().__init__(message)
        self.message = self.strerror = str(message)


class CommandExecutionError(SaltException):
    def __init__(self, message="", info=None):
        super().__init__(f"{message}: {info}" if info else message)
        self.error, self.info = message, info


class CommandNotFoundError(SaltException):
    pass


class SaltInvocationError(SaltException, TypeError):
    pass


class SaltRenderError(SaltException):
    pass


class SaltConfigurationError(SaltException):
    pass


class SaltCloudConfigError(SaltException):
    pass
