import { install } from "../install.js";
import { IndexedStore } from "./indexed-store.js";

export * from "../index.js";

install({
  name: "javascript edge",
  store: (name) => new IndexedStore(name),
});
