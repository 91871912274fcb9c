export default (pi) => {
  pi.on("tool_result", (event, context) =>
    ask({ ...event, session: context.sessionManager.getSessionId() }, context.cwd),
  );
};
