const agents = new Map();

export default {
  id: "refold",
  // Version 1
  server: async ({ directory }) => ({
    "chat.params": async ({ sessionID, agent }) => void (agent !== "title" && agents.set(sessionID, agent)),
    "tool.execute.after": async (call, result) => {
      if (result) Object.assign(result, await ask({ ...call, agent: agents.get(call.sessionID), result }, directory));
    },
  }),
  // Version 2
  setup(context) {
    const directory = context.location?.directory;
    context.tool?.hook("execute.after", async (event) => {
      if (event.result) event.result = { ...event.result, ...(await ask(event, directory)) };
    });
  },
};
