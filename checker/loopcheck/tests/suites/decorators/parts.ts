export class Engine {}
export interface Plan {}
export enum Colour {
  Red = "red",
}
