from tests.code.conftest import built_once

__all__ = ["built_once"]
