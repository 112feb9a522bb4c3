"""Reads a trace with Perfetto's own definitions, and refuses what its importer would."""

from collections import defaultdict
from typing import NamedTuple

from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TrackEvent


class Event(NamedTuple):
    start: int
    end: int
    name: str
    category: str
    details: dict


class Tracks:
    def __init__(self, data):
        trace = Trace.FromString(data)
        trace.DiscardUnknownFields()
        assert trace.ByteSize() == len(data), "it has fields that Perfetto doesn't know"
        self.descriptors = {}
        self.parents, self._events, self.points = {}, {}, {}
        names, packets = {0: None}, defaultdict(list)
        for packet in trace.packet:
            assert packet.trusted_packet_sequence_id
            if packet.HasField("track_descriptor"):
                track = packet.track_descriptor
                assert track.uuid not in names
                names[track.uuid] = track.name
                self.descriptors[track.name] = track
                self.parents[track.name] = names[track.parent_uuid]
            elif packet.HasField("track_event"):
                packets[names[packet.track_event.track_uuid]].append(packet)
        for name, track in self.descriptors.items():
            in_order = sorted(packets[name], key=lambda packet: packet.timestamp)
            if track.HasField("counter"):
                assert all(each.track_event.type == TrackEvent.TYPE_COUNTER for each in in_order)
                self.points[name] = [(p.timestamp, p.track_event.counter_value) for p in in_order]
            else:
                self._events[name] = list(_paired(in_order))

    def on(self, track, name=None):
        return [event for event in self._events[track] if name in (None, event.name)]

    def times(self, track, name):
        return [event.start for event in self.on(track, name)]

    @property
    def end(self):
        return max(event.end for events in self._events.values() for event in events)


def _paired(packets):
    packets = iter(packets)
    for first in packets:
        event, last = first.track_event, first
        if event.type != TrackEvent.TYPE_INSTANT:
            last = next(packets)
            kinds = event.type, last.track_event.type
            assert kinds == (TrackEvent.TYPE_SLICE_BEGIN, TrackEvent.TYPE_SLICE_END), "an overlap"
        details = {d.name: getattr(d, d.WhichOneof("value")) for d in event.debug_annotations}
        yield Event(first.timestamp, last.timestamp, event.name, *event.categories, details)


def read_trace(path):
    return Tracks(path.read_bytes())
