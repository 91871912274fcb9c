export default (pi) => {
  const tell = (event, context) => ask({ ...event, session: context.sessionManager.getSessionId() }, context.cwd);
  pi.on("tool_result", tell);
  pi.on("session_compact", ({ type }, context) => tell({ type }, context));
  pi.on("session_tree", ({ type }, context) => tell({ type }, context));
};
