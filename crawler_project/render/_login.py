from typing import Any


async def sign_in(options: Any, failure: Any) -> Any:
    raise NotImplementedError
