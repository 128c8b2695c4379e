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
      if (typeof subject !== "string") throw new TypeError("a name or a query must be a string");
      const id = ++lastId;
      post("ask", id, kind, subject, options ?? {});
      const error = new Error(); // Made now, so that its stack has the line of the call.
      waiting.set(id, { resolve, reject: (message) => reject(Object.assign(error, { message })) });
    });

  // Each of these would be `{}` in JSON, or an error.
  const legible = (_, item) => {
    if (item instanceof Map) return Object.fromEntries(item);
    if (item instanceof Set) return [...item];
    if (typeof item === "bigint" || item instanceof Error || item instanceof Promise) return String(item);
    return item;
  };
  const show = (value) => {
    if (typeof value === "string" || value instanceof Error) return String(value);
    return stringify(value, legible) ?? String(value);
  };
  const finish = () => post("done", waiting.size);
  const log = (...values) => post("console", values.map(show).join(" "));

  Object.assign(globalThis, {
    tools: new Proxy({}, {
      get(_, name) {
        // With a `then` or a `toJSON`, returning this object would call a tool.
        if (typeof name === "symbol" || name === "then" || name === "toJSON") return undefined;
        return (args = {}) => ask("call", name, args);
      },
      ownKeys() {
        throw new TypeError("tools cannot be listed; use searchTools()");
      },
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
    exit: finish,
    console: { log, info: log, warn: log, error: log, debug: log, dir: log, table: log },
  });

  // The engine gives all code one file name, so the script's frames are told from ours by starting further down.
  const OFFSET = 1000;
  const run = async (code) => {
    try {
      const globalEval = eval; // Under another name, it shows the script none of our variables.
      const script = globalEval(`${"\n".repeat(OFFSET)}(async () => {${code}\n})`);
      const result = await script();
      if (result !== undefined) post("text", show(result));
      finish();
    } catch (error) {
      // An engine that has no memory left for an error throws null.
      if (error === null) return post("failed", "out of memory");
      const line = /<input>:(\d{4,})/.exec(error?.stack ?? "");
      post("failed", show(error) + (line ? ` (line ${line[1] - OFFSET})` : ""));
    }
  };

  // Takes a line from the gateway, or nothing once the script has run as far as it can. The gateway reads no further
  // than the first "done" or "failed".
  return (line) => {
    if (line === undefined) {
      if (waiting.size === 0) post("failed", "the script awaits a promise that nothing will settle");
      return;
    }
    const [id, worked, value] = parse(line);
    if (id === 0) {
      run(value); // The first line brings the script itself.
      return;
    }
    const { resolve, reject } = waiting.get(id);
    waiting.delete(id);
    if (worked) resolve(value);
    else reject(value);
  };
})()
