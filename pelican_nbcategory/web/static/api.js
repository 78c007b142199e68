// HTTP requests to nbcategory. URLs are relative, so each one includes the access token.
async function sendRequest(url, options = {}) {
  const response = await fetch(url, { ...options, headers: { "X-Requested-With": "fetch" } }).catch(() => {
    throw new Error("nbcategory has stopped. Run “nbcategory review --web” again to go on.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export const fetchText = async (url) => (await sendRequest(url)).text();

export const fetchJson = async (url) => (await sendRequest(url)).json();

export const postJson = async (url, body) => (await sendRequest(url, { method: "POST", body: JSON.stringify(body) })).json();
