from bgsub_app.tracking.records import Doubt as Doubt, Observation as Observation, Tracklet as Tracklet, End as End, Cause as Cause
