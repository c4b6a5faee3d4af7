// What a reader sees of a sign-in form: its fields, its button, and the lines of text around them.
() => {
  const within = (root) => [...root.querySelectorAll("*")].flatMap((e) => [e, ...(e.shadowRoot ? within(e.shadowRoot) : [])]);
  const isShown = (element) => {
    const box = element.getBoundingClientRect();
    const isOnThePage = box.width > 1 && box.height > 1 && box.right > 0;
    return isOnThePage && element.checkVisibility({ visibilityProperty: true, opacityProperty: true });
  };
  const shown = within(document).filter((e) => e.matches("input, button, a, [role=button], [onclick], [class*=btn]") && isShown(e));
  const inputs = shown.filter((e) => e.matches("input:enabled"));
  const about = (e) => [e.type, e.name, e.id, e.autocomplete, e.placeholder, e.ariaLabel, e.labels?.[0]?.innerText].join(" ");
  const label = (e) => (e.innerText || e.value || e.ariaLabel || "").trim();
  const near = (field, elements) => {
    for (let box = field.form ?? field; box; box = box.parentNode ?? box.host) {
      const inside = elements.filter((e) => box.contains(e) || e.form === box);
      if (inside.length || box === field.form) return inside;
    }
    return [];
  };

  const NAME = /user|login|name|mail|account|phone|identifier|用户|账[号户]|帐[号户]|邮箱|手机/i;
  const CODE = /one-time-code|\b(t?otp|2fa|mfa)|captcha|verif\w*.code|验证码/i;
  const OTHER = /search|\bq\b|newsletter|subscribe|搜索|订阅/i;
  const GOES_ON = /^\W*((log|sign)[-_ ]?[io]n|next|continue|submit|go|ok|anmelden|weiter|(立即)?登\s*[录陆錄入]|下一步|继续|确\s*定)\W*$/i;
  const signsUp = (field) =>
    field.autocomplete === "new-password" ||
    /regist|sign.?up|join/i.test(`${field.form?.getAttribute("action")?.split("?")[0]} ${field.form?.getAttribute("id")}`) ||
    field.form?.querySelectorAll("[type=password]").length > 1;

  const passwords = inputs.filter((e) => e.type === "password");
  const texts = inputs.filter((e) => ["text", "email", "tel", "number"].includes(e.type) && !e.readOnly);
  const names = texts.filter((e) => !CODE.test(about(e)) && !OTHER.test(`${about(e)} ${e.form?.getAttribute("action")}`));
  // Some sign-in forms say `new-password` only to keep the browser from filling them.
  const password = passwords.find((e) => !signsUp(e)) ?? (passwords.length === 1 ? passwords[0] : null);
  const candidates = password
    ? near(password, names.filter((e) => inputs.indexOf(e) < inputs.indexOf(password))).reverse()
    : names.filter((e) => !signsUp(e));
  const name = candidates.find((e) => NAME.test(about(e))) ?? (password || candidates.length === 1 ? candidates[0] : null);

  const field = password ?? name;
  const buttons = shown.filter((e) => !e.matches("input:not([type=submit], [type=button], [type=image])"));
  const after = buttons.filter((e) => shown.indexOf(e) > shown.indexOf(field));
  const saying = field ? near(field, after.filter((e) => GOES_ON.test(label(e)))) : [];
  const plain = field && !field.form ? near(field, after.filter((e) => e.matches("button, input"))) : [];
  const button = saying.find((e) => !e.matches("a")) ?? saying[0] ?? plain.findLast((e) => label(e) && plain.length === 1);
  // The form may wait behind a link, or behind a tab beside those for a QR code and a text message.
  const BY_PASSWORD = /^((账[号户]|帐[号户]|密码){1,2}登[录陆錄]|(log|sign) ?in with (a |your )?password)$/i;
  const SIGN_IN = /^((log|sign)[-_ ]?[io]n|anmelden|登\s*[录陆錄入])$/i;
  const says = (words) => within(document).findLast((e) => words.test(e.textContent.trim()) && e.matches("a, button, li, div, span") && isShown(e));
  const opener = password ? null : (says(BY_PASSWORD) ?? (name ? null : says(SIGN_IN)));
  return {
    name, password, button, opener,
    facts: {
      name: Boolean(name), password: Boolean(password), opener: Boolean(opener),
      code: texts.some((e) => CODE.test(about(e))),
      lines: (document.body?.innerText ?? "").slice(0, 100000).split("\n").map((line) => line.trim()).filter(Boolean),
    },
  };
}
