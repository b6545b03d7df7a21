#pragma once

#include <openssl/types.h>

#include <memory>
#include <string>
#include <string_view>

#include "host/descriptor.hpp"

namespace rdma {

// A socket, with or without TLS, whose calls never block.
class Stream {
 public:
  // After `needs_input` or `needs_room`, repeat the call when the socket is ready.
  enum class Step { done, needs_input, needs_room, ended };

  Stream() : Stream(Descriptor(), nullptr) {}
  // `tls` is null for plain text.
  Stream(Descriptor socket, SSL_CTX* tls);

  int socket() const { return socket_.get(); }
  // Appends at most 16 KiB. With TLS, the first calls make the handshake.
  Step read(std::string& into);
  // Removes what it has sent from `rest`, and is done when nothing is left.
  Step write(std::string_view& rest);
  // Says that nothing more will be written. What is read afterwards is not decrypted.
  Step finish();
  // Makes the kernel discard what is unsent when the socket is closed.
  void abandon() const;
  // Why TLS has failed, or empty.
  std::string_view tls_error() const { return tls_error_; }

 private:
  Step step_after_tls(int result);

  Descriptor socket_;
  SSL_CTX* context_;
  std::unique_ptr<SSL, void (*)(SSL*)> tls_;
  std::string_view tls_error_;
};

}  // namespace rdma
