// Awaits an object and words it as JSON, also the parts that JSON would show as {} or refuse.
async function () {
  const above = [];
  function plain(_, value) {
    if (typeof value === "bigint" || typeof value === "function") return String(value);
    if (typeof value !== "object" || value === null) return value;
    const kind = Object.prototype.toString.call(value).slice(8, -1); // instanceof fails for those of a frame
    if (kind === "Window" || kind === "Error" || kind === "RegExp") return String(value);
    if (value.nodeType && value.cloneNode) return (value.documentElement ?? value).outerHTML ?? value.textContent;
    above.length = above.findLastIndex(({ shown }) => shown === this) + 1;
    if (above.some((parent) => parent.value === value)) return "[circular]";
    const shown = value[Symbol.iterator] && !Array.isArray(value) ? [...value] : value;
    above.push({ value, shown });
    return shown;
  }
  return JSON.stringify(await this, plain) ?? "undefined";
}
