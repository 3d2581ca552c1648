// Generates code snippets for a request. Snippets read the token from an environment variable, so it is never copied.

/** @param {SnippetRequest} request */
export function generateSnippets(request) {
  const url = new URL(`.${request.path}`, location.href).href;
  return {
    curl: generateCurlSnippet(url, request),
    JavaScript: generateJavaScriptSnippet(url, request),
    Python: generatePythonSnippet(url, request),
  };
}

/**
 * @param {string} url
 * @param {SnippetRequest} request
 */
function generateCurlSnippet(url, { method, tokenVariable, body, mediaType, outputFile }) {
  /** @param {string} argument */
  const quoteArgument = (argument) => `'${argument.replaceAll("'", "'\\''")}'`;
  const defaultMethod = body === undefined ? "GET" : "POST";
  return [
    `curl ${method === defaultMethod ? "" : `-X ${method} `}${quoteArgument(url)}`,
    tokenVariable && `-H "Authorization: Bearer $${tokenVariable}"`,
    mediaType && `-H 'Content-Type: ${mediaType}'`,
    body !== undefined && `--data-raw ${quoteArgument(body)}`,
    outputFile && `-o ${outputFile}`,
  ]
    .filter(Boolean)
    .join(" \\\n  ");
}

/**
 * @param {string} url
 * @param {SnippetRequest} request
 */
function generateJavaScriptSnippet(url, { method, tokenVariable, body, mediaType, outputFile }) {
  const headers = [
    tokenVariable && `Authorization: \`Bearer \${process.env.${tokenVariable}}\``,
    mediaType && `"Content-Type": "${mediaType}"`,
  ].filter(Boolean);
  return [
    `const response = await fetch(${JSON.stringify(url)}, {`,
    `  method: "${method}",`,
    headers.length && `  headers: { ${headers.join(", ")} },`,
    body !== undefined && `  body: ${isJson(body) ? `JSON.stringify(${body})` : JSON.stringify(body)},`,
    "});",
    outputFile ? "const file = await response.arrayBuffer();" : "console.log(await response.text());",
  ]
    .filter(Boolean)
    .join("\n");
}

/**
 * @param {string} url
 * @param {SnippetRequest} request
 */
function generatePythonSnippet(url, { method, tokenVariable, body, outputFile }) {
  return [
    `${tokenVariable ? "import os\n" : ""}import requests\n`,
    `response = requests.${method.toLowerCase()}(`,
    `    ${JSON.stringify(url)},`,
    tokenVariable && `    headers={"Authorization": "Bearer " + os.environ["${tokenVariable}"]},`,
    body !== undefined &&
      (isJson(body)
        ? `    json=${formatPythonLiteral(JSON.parse(body))},`
        : `    data=${JSON.stringify(body)}.encode(),`),
    ")",
    outputFile ? `open("${outputFile}", "wb").write(response.content)` : "print(response.text)",
  ]
    .filter(Boolean)
    .join("\n");
}

/**
 * @param {unknown} value
 * @returns {string}
 */
function formatPythonLiteral(value) {
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (Array.isArray(value)) return `[${value.map(formatPythonLiteral).join(", ")}]`;
  if (typeof value !== "object") return JSON.stringify(value);
  return `{${Object.entries(value)
    .map((entry) => entry.map(formatPythonLiteral).join(": "))
    .join(", ")}}`;
}

/** @param {string} text */
function isJson(text) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
