import { clsx } from "clsx";

export const heading = (text: string): string => clsx(text.charAt(0).toUpperCase() + text.slice(1));
