// Host operands may lie at any address.
#pragma once

#include <cstring>

namespace anygemm::cpu {

template <class T>
T load(const char* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

template <class T>
void store(char* address, T value) {
  std::memcpy(address, &value, sizeof value);
}

}  // namespace anygemm::cpu
