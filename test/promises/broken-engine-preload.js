/** Makes the engine throw on one tool's name. No request is known to make it fail by itself. */
const { toLowerCase } = String.prototype;

String.prototype.toLowerCase = function () {
  if (this === "breaks_the_engine") throw new Error("the engine is broken");
  return toLowerCase.call(this);
};
