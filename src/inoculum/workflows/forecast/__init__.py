"""A model followed through changing conditions, up to a limit."""

from inoculum.workflows.forecast.answers import ForecastResult, make_forecast
from inoculum.workflows.forecast.outlook import Outlook
from inoculum.workflows.forecast.request import ForecastRequest
from inoculum.workflows.forecast.storage import StorageMap, storage_map

__all__ = ["ForecastRequest", "ForecastResult", "Outlook", "StorageMap", "make_forecast", "storage_map"]
