import { greeting } from "./clock";
export const greet = (name: string) => `${greeting()}, ${name}`;
