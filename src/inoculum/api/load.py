from inoculum.api.model import Model
from inoculum.common.files import PathLike
from inoculum.models.file import model_path, read_model


def load(model: PathLike) -> Model:
    """Open a model file, or the folder that `fit` wrote. Nothing in it is run."""
    path = model_path(model)
    return Model(read_model(path), sources=[str(path)])


def as_model(model: Model | PathLike) -> Model:
    return model if isinstance(model, Model) else load(model)
