#include "base/secrets.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <vector>

#include "base/text.h"

namespace lade {
namespace {

constexpr std::string_view kMask = "***";
// Masking a very short value everywhere would garble messages, and give the value away by where the masks fall.
constexpr size_t kShortestMaskedSecret = 5;

struct Registry {
  std::mutex mutex;
  std::vector<std::string> secrets;
};

Registry& Secrets() {
  static Registry registry;
  return registry;
}

std::string MaskUrlPasswords(std::string text) {
  for (size_t scheme = text.find("://"); scheme != std::string::npos; scheme = text.find("://", scheme + 1)) {
    const size_t start = scheme + 3;
    // The last @ of the word, because people leave @ and / unescaped in passwords.
    const size_t at = text.rfind('@', text.find_first_of(" \n", start));
    const size_t colon = text.find_first_of(":/", start);
    if (at == std::string::npos || at < start || colon + 1 >= at || colon > at || text[colon] != ':') continue;
    text.replace(colon + 1, at - colon - 1, kMask);
  }
  return text;
}

std::string MaskSettings(std::string text) {
  for (size_t equals = text.find('='); equals != std::string::npos; equals = text.find('=', equals + 1)) {
    size_t start = equals;
    while (start > 0 && (IsAsciiAlphanumeric(text[start - 1]) || text[start - 1] == '_')) --start;
    if (!IsSecretName(std::string_view(text).substr(start, equals - start))) continue;
    const size_t end = std::min(text.find_first_of("&; \n\"'", equals), text.size());
    if (end > equals + 1) text.replace(equals + 1, end - equals - 1, kMask);
  }
  return text;
}

}  // namespace

void RegisterSecret(std::string_view secret) {
  if (secret.size() < kShortestMaskedSecret) return;
  const std::scoped_lock lock(Secrets().mutex);
  if (std::ranges::count(Secrets().secrets, secret) == 0) Secrets().secrets.emplace_back(secret);
}

std::vector<std::string> RegisteredSecrets() {
  const std::scoped_lock lock(Secrets().mutex);
  return Secrets().secrets;
}

std::string Redact(std::string_view text) {
  std::string result = MaskSettings(MaskUrlPasswords(std::string(text)));
  const std::scoped_lock lock(Secrets().mutex);
  for (const std::string& secret : Secrets().secrets) result = ReplaceAll(result, secret, kMask);
  return result;
}

bool HoldsCredentials(std::string_view text) { return MaskSettings(MaskUrlPasswords(std::string(text))) != text; }

bool IsSecretName(std::string_view name) {
  constexpr std::array<std::string_view, 9> kEndings = {"password", "passwd", "pwd",        "passphrase",     "secret",
                                                        "token",    "apikey", "privatekey", "secretaccesskey"};
  const std::string plain = ReplaceAll(AsciiLower(name), "_", "");
  // Azure's keys, and what signs a link to an object.
  if (plain == "accountkey" || plain == "sig" || plain == "signature") return true;
  return std::ranges::any_of(kEndings, [&](std::string_view ending) { return plain.ends_with(ending); });
}

}  // namespace lade
