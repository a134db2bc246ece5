"""What generated packages are built from. Applications import their SDK instead."""

from ._base import AsyncBaseClient as AsyncBaseClient
from ._base import BaseClient as BaseClient
from ._base import Sdk as Sdk
from ._cached import cached_property as cached_property
from ._engine import AsyncResource as AsyncResource
from ._engine import RawResource as RawResource
from ._engine import Resource as Resource
from ._engine import async_raw as async_raw
from ._engine import raw as raw
from ._native import check_format as check_format
from ._operation import TEXT as TEXT
from ._operation import Operation as Operation
from ._shapes import load_type as load_type
from ._unions import Variant as Variant
from ._unions import one_of as one_of
from .exports import *  # noqa: F403
from .models import Model as Model
from .models import UnknownInt as UnknownInt
from .models import UnknownStr as UnknownStr
from .models import UnknownVariant as UnknownVariant
