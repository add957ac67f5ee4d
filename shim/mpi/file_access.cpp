// Keeps each file's view, and asks MPI what an access did.
#include "mpi/file_access.h"

#include <cerrno>
#include <climits>
#include <cstring>
#include <string>

#include "mpi/file_view.h"
#include "mpi/query.h"
#include "mpi/state.h"
#include "process/accesses.h"

namespace rollcall::mpi {
namespace {

struct OpenFile {
    const format::Scope* scope = nullptr;
    format::ScopeNumber number = format::ScopeNumber::none;
    format::Store* store = nullptr;
    FileView view;
    std::vector<FileView::Part> parts;  // kept, so that an access allocates nothing
    std::uint64_t syncs = 0;
    bool was_atomic = false;

    // The latest write that was lost, and where another would have to begin to make up for it.
    std::uint64_t lost_serial = 0;
    std::uint64_t resume_byte = 0;
    Word resume_buffer = 0;
};

// By handle. Never destroyed, since files are closed at exit. A forked child records no MPI call.
OpenFile& open_file(const Held& /*held*/, const FileCall& call) {
    static auto* const files = new std::unordered_map<Word, OpenFile>;
    const Word handle = call.arguments.get(Arg::file);
    const auto known = files->find(handle);
    if (known != files->end() && known->second.number == call.scope->number) return known->second;
    std::erase_if(*files, [](const auto& entry) {
        const OpenFile& file = entry.second;
        return file.scope->number != file.number || (file.scope->flags & format::Scope::closed) != 0;
    });
    OpenFile& file = (*files)[handle] = {};
    file.scope = call.scope;
    file.number = call.scope->number;
    return file;
}

std::int64_t size_of_type(Word type) {
    std::int64_t size = 0;
    return query::type_size(type, &size) == 0 && size > 0 ? size : 0;
}

void note_view(const FileCall& call, OpenFile& file) {
    const AnyArguments& given = call.arguments;
    const Abi& abi = call.state.abi;
    const std::int64_t etype_size = size_of_type(abi.handle(given.get(Arg::element_type)));
    const Word filetype = abi.handle(given.get(Arg::file_type));
    // In another representation the numbers may have other sizes.
    const bool is_native = strcasecmp(given.get<const char*>(Arg::representation), "native") == 0;
    Held held = call.state.recorder.hold();
    const ElementLayout tile = is_native ? call.state.layouts.one(held, filetype) : ElementLayout{};
    file.view = FileView(given.get<std::int64_t>(Arg::displacement), etype_size, tile);
}

class BufferWords final : public WrittenValues {
  public:
    BufferWords(State& state, Word buffer, Word type) : state_(state), buffer_(buffer), type_(type) {}

    // Only a grid says in which order its bytes are written.
    std::vector<std::uint64_t> hashes(std::span<const std::uint64_t> ordinals) override {
        ElementLayout element;
        {
            Held held = state_.recorder.hold();
            element = state_.layouts.one(held, type_);
        }
        if (!element.grid) return {};
        std::vector<std::uintptr_t> addresses;
        for (const std::uint64_t ordinal : ordinals) {
            const std::int64_t offset = element.grid->offset_of(static_cast<std::int64_t>(ordinal), element.extent);
            const auto last = static_cast<std::int64_t>(ordinal + format::file_word - 1);
            if (element.grid->offset_of(last, element.extent) - offset != format::file_word - 1) return {};
            addresses.push_back(buffer_ + offset);
        }
        const std::vector<char> bytes = copy_from(addresses, format::file_word);
        std::vector<std::uint64_t> hashes;
        for (std::size_t at = 0; at < bytes.size(); at += format::file_word)
            hashes.push_back(hash_text({&bytes[at], format::file_word}));
        return hashes;
    }

  private:
    State& state_;
    Word buffer_;
    Word type_;
};

class FileAccess {
  public:
    FileAccess(const FileCall& call, OpenFile* file)
        : call_(call),
          given_(call.arguments),
          file_(file),
          writes_(name_has("write")),
          count_(call.has_large_count ? given_.get<std::int64_t>(Arg::count) : given_.get<int>(Arg::count)) {}

    int make() {
        if (!writes_ && !is_thorough()) return given_.pass_to<int>(call_.function);
        find_offset();
        std::array<Word, 8> own_status{};
        const bool has_status = writes_ && given_.row.has(Arg::status) && count_ > 0 && count_ <= INT_MAX;
        if (has_status && given_.get(Arg::status) == call_.state.abi.status_ignore)
            given_.set(Arg::status, reinterpret_cast<Word>(own_status.data()));
        const int errno_before = std::exchange(errno, 0);
        const int result = given_.pass_to<int>(call_.function);
        const int system_error = errno;
        if (system_error == 0) errno = errno_before;
        guarded([&] {
            if (result != 0) return writes_ ? note_failed(result, system_error) : void();
            if (count_ <= 0) return;
            const std::int64_t element_size = size_of_type(type());
            const std::int64_t bytes = count_ * element_size;
            const std::int64_t written = has_status ? elements_in_status() * element_size : bytes;
            if (writes_ && file_ != nullptr) check_resumed();
            if (written < bytes) note_lost(format::IncidentKind::short_write, std::to_string(bytes), written);
            if (written > 0 && file_ != nullptr && call_.scope->members.size > 1) note_regions(written, element_size);
        });
        return result;
    }

  private:
    [[nodiscard]] bool name_has(std::string_view word) const {
        return given_.row.name.find(word) != std::string_view::npos;
    }
    [[nodiscard]] Word type() const { return call_.state.abi.handle(given_.get(Arg::type)); }

    // The shared file pointer gives each access a place of its own, and does not say which.
    void find_offset() {
        std::int64_t position = 0;
        if (given_.row.has(Arg::offset)) {
            offset_ = given_.get<std::int64_t>(Arg::offset);
        } else if (file_ != nullptr && file_->view.is_known() && given_.row.has(Arg::count) && !name_has("shared") &&
                   !name_has("ordered") && query::file_get_position(given_.get(Arg::file), &position) == 0) {
            offset_ = position;
        }
    }

    // Negative if the last was written in part.
    [[nodiscard]] std::int64_t elements_in_status() const {
        int elements = 0;
        return query::get_count(given_.get(Arg::status), type(), &elements) == 0 ? elements : count_;
    }

    void note_failed(int result, int system_error) {
        std::array<char, 1024> text{};
        int length = 0;
        query::error_string(result, text.data(), &length);
        // Open MPI's code for a full disk is "known error not in list".
        const bool says_more =
            system_error == ENOSPC || system_error == EDQUOT || system_error == EFBIG || system_error == EIO;
        note_lost(format::IncidentKind::failed_write, says_more ? std::strerror(system_error) : text.data(), count_);
    }

    void note_lost(format::IncidentKind kind, std::string_view last_field, std::int64_t value) {
        const std::string_view path = call_.scope != nullptr ? call_.scope->name.view() : "";
        std::string text(path.substr(path.rfind('/') + 1));
        text.append(2, format::field_separator).append(offset_ && *offset_ < 0 ? std::to_string(*offset_) : "");
        text.append(1, format::field_separator).append(last_field);
        call_.state.recorder.hold()->incidents.add(kind, call_.record, text, {}, value);
        if (file_ == nullptr) return;
        const std::int64_t written = kind == format::IncidentKind::short_write ? value : 0;
        file_->lost_serial = call_.record.serial;
        file_->resume_byte = offset_ ? file_->view.byte_of(*offset_) + written : 0;
        file_->resume_buffer = given_.get(Arg::buffer) + written;
    }

    void check_resumed() const {
        if (file_->lost_serial == 0 || given_.get(Arg::buffer) != file_->resume_buffer ||
            (offset_ ? file_->view.byte_of(*offset_) : 0) != file_->resume_byte)
            return;
        call_.state.recorder.hold()->incidents.mark_recovered(std::exchange(file_->lost_serial, 0));
    }

    void note_regions(std::int64_t bytes, std::int64_t element_size) {
        constexpr std::int64_t largest_number = 16;
        BufferWords values(call_.state, given_.get(Arg::buffer), type());
        Accessed accessed{.access = {},
                          .reads = !writes_,
                          .element_size = static_cast<std::uint8_t>(element_size <= largest_number ? element_size : 8)};
        std::vector<FileView::Part> parts;
        {
            const Held held = call_.state.recorder.hold();
            if (file_->store == nullptr) file_->store = held->regions.store(*call_.scope, 0, {});
            if (file_->store == nullptr) return;
            format::Store& store = *file_->store;
            store.flags |= format::Store::in_bytes | (file_->was_atomic ? format::Store::atomic : 0);
            if (!file_->view.is_known()) return held->regions.drop(store);
            if (!offset_ && writes_) store.flags |= format::Store::partial;
            if (!offset_) return;
            accessed.access = held->regions.now(call_.record);
            if (is_thorough()) {
                const std::uint64_t collectives = held->regions.world_collectives() + call_.scope->digest.count;
                accessed.access.time.progress = 2 * collectives + (call_.record.position == 0 ? 1 : 0);
                accessed.access.time.syncs = file_->syncs;
            }
            parts.swap(file_->parts);
            parts.clear();
            file_->view.add_parts(file_->view.byte_of(*offset_), bytes, parts);
        }
        for (const FileView::Part& part : parts) {
            accessed.access.slab = part.slab;
            accessed.values = part.is_in_order ? &values : nullptr;
            accessed.first_value = part.first_byte;
            if (!note_access(*file_->store, call_.record, accessed)) break;
            ++accessed.part;
        }
        const Held held = call_.state.recorder.hold();
        parts.swap(file_->parts);
    }

    const FileCall& call_;
    const AnyArguments& given_;
    OpenFile* file_;
    bool writes_;
    std::int64_t count_;
    std::optional<std::int64_t> offset_;
};

}  // namespace

int forward_on_file(const FileCall& call) {
    const AnyArguments& given = call.arguments;
    // HDF5's own accesses are known better, as selections and as its errors.
    if ((call.record.flags & format::Record::by_hdf5) != 0) {
        if (call.record.call == Call::File_set_atomicity && given.get<int>(Arg::atomic) != 0) hdf5_was_atomic = true;
        return given.pass_to<int>(call.function);
    }
    OpenFile* file = nullptr;
    if (call.scope != nullptr) guarded([&] { file = &open_file(call.state.recorder.hold(), call); });
    if (accesses_file(given.row)) return FileAccess(call, file).make();
    const int result = given.pass_to<int>(call.function);
    if (result != 0 || file == nullptr) return result;
    if (call.record.call == Call::File_sync) ++file->syncs;
    if (given.get<int>(Arg::atomic) != 0) file->was_atomic = true;
    if (call.record.call == Call::File_set_view) guarded([&] { note_view(call, *file); });
    return result;
}

}  // namespace rollcall::mpi
