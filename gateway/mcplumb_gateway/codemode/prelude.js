// Gives a script its globals. All that it does to the world is a line of JSON, handed to `send`.
(() => {
  const { send } = globalThis;
  delete globalThis.send;
  const { stringify, parse } = JSON;
  const post = (...message) => send(stringify(message));

  const waiting = new Map();
  let lastId = 0;
  const ask = (kind, subject, options) =>
    new Promise((resolve, reject) => {
      if (typeof options !== "object" || Array.isArray(options)) throw new TypeError("arguments must be an object");
      post("ask", lastId + 1, kind, String(subject), options ?? {});
      waiting.set(++lastId, { resolve, reject });
    });

  const show = (value) => {
    if (typeof value === "string" || value instanceof Error) return String(value);
    return stringify(value, (_, item) => (typeof item === "bigint" ? String(item) : item)) ?? String(value);
  };
  const log = (...values) => post("console", values.map(show).join(" "));

  Object.assign(globalThis, {
    tools: new Proxy({}, {
      // With a `then` or a `toJSON`, returning this object would call a tool.
      get: (_, name) =>
        typeof name === "symbol" || name === "then" || name === "toJSON"
          ? undefined
          : (args = {}) => ask("call", name, args),
    }),
    searchTools: (query = "", options = {}) => ask("search", query, options),
    describeTool: async (name) => (await ask("describe", name, {})) ?? undefined,
    text: (value) => post("text", show(value)),
    image(value) {
      const url = typeof value === "string" ? value : `data:${value?.mimeType};base64,${value?.data}`;
      const [, type, data] = /^data:(image\/(?:png|jpeg|gif|webp));base64,([A-Za-z0-9+\/]+=*)$/.exec(url) ?? [];
      if (!data) throw new TypeError("image() takes an image block or a data URL of a PNG, JPEG, GIF or WebP");
      post("image", type, data);
    },
    exit: () => post("done"),
    console: { log, info: log, warn: log, error: log, debug: log },
  });

  const run = async (code) => {
    try {
      // On the script's first line, so that its line numbers hold.
      const result = await (0, eval)(`(async () => {${code}\n})`)();
      if (result !== undefined) post("text", show(result));
      post("done");
    } catch (error) {
      // An engine that has no memory left for an error throws null.
      const line = /<input>:(\d+)/.exec(error?.stack ?? "");
      post("failed", error === null ? "out of memory" : show(error) + (line ? ` (line ${line[1]})` : ""));
    }
  };

  // Takes a line from the gateway, or nothing once the script has run as far as it can. The gateway reads no further
  // than the first "done" or "failed".
  return (line) => {
    if (line === undefined) return waiting.size || post("failed", "the script awaits a promise that nothing will settle");
    const [id, worked, value] = parse(line);
    if (id === 0) return void run(value);
    const { resolve, reject } = waiting.get(id);
    waiting.delete(id);
    worked ? resolve(value) : reject(new Error(value));
  };
})()
