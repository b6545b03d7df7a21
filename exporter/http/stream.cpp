#include "exporter/http/stream.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

namespace rdma {
namespace {

// More than any handshake and request need. It ends a client that sends records without data.
constexpr std::uint64_t kMaxTlsInputBytes = 256 << 10;

}  // namespace

Stream::Stream(Descriptor socket, SSL_CTX* tls)
    : socket_(std::move(socket)), context_(tls), tls_(nullptr, SSL_free) {}

Stream::Step Stream::step_after_tls(int result) {
  const int cause = SSL_get_error(tls_.get(), result);
  if (cause == SSL_ERROR_WANT_READ) return Step::needs_input;
  if (cause == SSL_ERROR_WANT_WRITE) return Step::needs_room;
  if (const char* const reason = ERR_reason_error_string(ERR_peek_error())) tls_error_ = reason;
  tls_.reset();  // OpenSSL forbids further calls
  context_ = nullptr;
  return Step::ended;
}

Stream::Step Stream::read(std::string& into) {
  // A whole record fits, so OpenSSL holds back nothing that the socket would not announce.
  std::array<char, SSL3_RT_MAX_PLAIN_LENGTH> buffer;
  if (context_ == nullptr) {
    const ssize_t size = ::recv(socket(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (size <= 0) return size < 0 && errno == EAGAIN ? Step::needs_input : Step::ended;
    into.append(buffer.data(), static_cast<std::size_t>(size));
    return Step::done;
  }
  if (!tls_) {
    // A handshake takes tens of kilobytes, which a silent client is not given.
    if (::recv(socket(), buffer.data(), 1, MSG_PEEK | MSG_DONTWAIT) < 0 && errno == EAGAIN) {
      return Step::needs_input;
    }
    tls_.reset(SSL_new(context_));
    if (!tls_ || SSL_set_fd(tls_.get(), socket()) != 1) return Step::ended;
    SSL_set_accept_state(tls_.get());
    SSL_set_mode(tls_.get(), SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_RELEASE_BUFFERS);
    SSL_clear_mode(tls_.get(), SSL_MODE_AUTO_RETRY);
  }
  if (BIO_number_read(SSL_get_rbio(tls_.get())) > kMaxTlsInputBytes) return Step::ended;
  std::size_t size = 0;
  ERR_clear_error();
  const int result = SSL_read_ex(tls_.get(), buffer.data(), buffer.size(), &size);
  if (result != 1) return step_after_tls(result);
  into.append(buffer.data(), size);
  return Step::done;
}

Stream::Step Stream::write(std::string_view& rest) {
  while (!rest.empty()) {
    std::size_t size = 0;
    if (tls_) {
      ERR_clear_error();
      const int result = SSL_write_ex(tls_.get(), rest.data(), rest.size(), &size);
      if (result != 1) return step_after_tls(result);
    } else {
      const ssize_t sent = ::send(socket(), rest.data(), rest.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
      if (sent < 0) return errno == EAGAIN ? Step::needs_room : Step::ended;
      size = static_cast<std::size_t>(sent);
    }
    rest.remove_prefix(size);
  }
  return Step::done;
}

Stream::Step Stream::finish() {
  if (tls_) {
    ERR_clear_error();
    if (const int result = SSL_shutdown(tls_.get()); result < 0) return step_after_tls(result);
  }
  tls_.reset();
  context_ = nullptr;
  return ::shutdown(socket(), SHUT_WR) == 0 ? Step::done : Step::ended;
}

void Stream::abandon() const {
  const linger at_once{1, 0};
  ::setsockopt(socket(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
}

}  // namespace rdma
