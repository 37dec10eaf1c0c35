export const patchedFile = /js-yaml[/]dist[/]js-yaml\.mjs$/;

export function patchJsYaml(source) {
  return source;
}
