#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lade {

// From now on Redact hides this value.
void RegisterSecret(std::string_view secret);
// For another process, which is to hide them too.
std::vector<std::string> RegisteredSecrets();

// Every message passes through here before it leaves the process.
std::string Redact(std::string_view text);

// Whether the text holds a URL with a password or token, or a `password=...` setting.
bool HoldsCredentials(std::string_view text);

// Whether a setting with this name holds a secret.
bool IsSecretName(std::string_view name);

}  // namespace lade
