/** The module, compressed and in base64, so that no bundler has to be told about a second file. */
declare module "packed-module" {
  const base64: string;
  export default base64;
}
