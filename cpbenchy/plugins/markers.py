"""pluggy's decorators for cpbenchy's hooks."""

import pluggy

hookimpl = pluggy.HookimplMarker("cpbenchy")
hookspec = pluggy.HookspecMarker("cpbenchy")
