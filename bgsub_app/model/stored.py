"""The file of a learned model: a NumPy archive of a JSON header and the model's arrays."""

import zlib
from zipfile import BadZipFile

import numpy as np
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from bgsub_app.errors import SettingsError
from bgsub_app.images import Array
from bgsub_app.model.intake import Kind
from bgsub_app.settings import Settings
from bgsub_app.storage import AnyPath, atomic_write, check_format

FORMAT = 1


class Header(BaseModel):
    format: int = FORMAT
    settings: Settings
    frames: Kind


def write(path: AnyPath, header: Header, arrays: dict[str, Array]) -> None:
    with atomic_write(path) as file:
        np.savez_compressed(file, allow_pickle=False, background_model=header.model_dump_json(), **arrays)


def read(path: AnyPath) -> tuple[Header, dict[str, Array]]:
    try:
        with open(path, "rb") as file:  # noqa: PTH123
            arrays = dict(np.lib.npyio.NpzFile(file))
        header = from_json(str(arrays.pop("background_model")))
        found = header["format"]
    except OSError as error:
        raise SettingsError(f"{path}: {error.strerror}") from None
    except (BadZipFile, EOFError, KeyError, ValueError, zlib.error):
        raise damaged(path) from None
    check_format(path, found, FORMAT)
    try:
        return Header.model_validate(header), arrays
    except ValidationError:
        raise damaged(path) from None


def damaged(path: AnyPath) -> SettingsError:
    return SettingsError(f"{path}: is not a learned background model, or is damaged")
