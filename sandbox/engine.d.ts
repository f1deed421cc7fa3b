// What the engine gives the prelude beyond the language. See src/v1/world.wit.

declare module "exam:sandbox/host" {
  const host: {
    task(): string;
    report(json: string): void;
    fail(message: string, stack: string): void;
    enter(place: string): void;
    draw(): number;
  };
  export default host;
}

declare function atob(base64: string): string;
declare function btoa(latin1: string): string;
