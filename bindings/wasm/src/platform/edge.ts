import type { Platform } from "../platform.js";
import { IndexedStore } from "./indexed-store.js";

export const platform: Platform = {
  name: "javascript edge",
  store: (name) => new IndexedStore(name),
};
