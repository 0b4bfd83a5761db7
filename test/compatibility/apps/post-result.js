/** Posts the result or the error of `task` to the URL in the query parameter `resultUrl`. */
export async function postResult(task) {
  const query = new URLSearchParams(location.search);
  const result = await task(query).catch(({ code, message }) => ({ error: `${code}: ${message}` }));
  await fetch(query.get('resultUrl'), { method: 'POST', body: JSON.stringify(result) });
}
