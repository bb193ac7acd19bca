import core
from core.module import Ask, ToolCall


class Modules(core.module.Module):
    """Lets the model switch modules on and off."""

    unsafe = True

    async def list(self) -> str:
        """List the modules and their states."""
        self.manager.plugins.scan()
        slots = self.manager.plugins.all("module")
        return "\n".join(f"{slot.name} ({slot.state}): {slot.listing.summary}" for slot in slots)

    async def switch(self, name: str, on: bool) -> str:
        """Switch a module on or off."""
        slot = await self.manager.plugins.switch("module", name, on)
        if on and not slot.instance:
            raise core.UserError(f"{slot.name} could not start. {slot.reason}")
        return f"{slot.name} is {'on' if on else 'off'}."

    async def before_tool(self, call: ToolCall) -> Ask | None:
        """The model may not give itself new powers, or take a guard away, on its own."""
        if call.name != f"{self.name}_switch":
            return None
        try:
            slot = self.manager.plugins.find("module", call.arguments["name"])
        except core.UserError:
            return Ask("I do not know this module yet.", every_time=True)
        if call.arguments["on"] and (slot.listing.unsafe or slot.listing.origin != "built-in"):
            return Ask(f"{slot.name} is marked as unsafe, or is not part of Wick.", every_time=True)
        if (
            not call.arguments["on"]
            and "before_tool" in slot.members.hooks
            and slot.name != self.name
        ):
            return Ask(f"{slot.name} checks tool calls.", every_time=True)
        if self.manager.agent.approvals.tainted(self.turn):
            return Ask("This chat holds text from outside.", every_time=True)
        return None
