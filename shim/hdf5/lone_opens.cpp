// Tells which file on disk an open reached, and whether it replaced one.
#include "hdf5/lone_opens.h"

#include <sys/vfs.h>

#include <ctime>

#include "common/file_identity.h"
#include "hdf5/observed.h"

namespace rollcall::hdf5 {
namespace {

std::uint64_t nanoseconds(const timespec& time) {
    return static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec;
}

std::uint64_t now_ns() {
    timespec time{};
    clock_gettime(CLOCK_REALTIME, &time);
    return nanoseconds(time);
}

// Under one name, a local disk holds another file on each host.
bool is_networked(const std::string& path) {
    // NFS, Lustre, GPFS, BeeGFS, Ceph, PanFS, WekaFS, OrangeFS and SMB.
    constexpr std::array<std::uint32_t, 9> types{0x6969,     0x0bd00bd0, 0x47504653, 0x19830326, 0x00c36400,
                                                 0xaad7aaea, 0x18031977, 0x20030528, 0xfe534d42};
    struct statfs system{};
    return statfs(path.c_str(), &system) == 0 &&
           std::ranges::count(types, static_cast<std::uint32_t>(system.f_type)) > 0;
}

}  // namespace

LoneOpening::LoneOpening(const File& file, bool creates) : creates_(creates) {
    {
        const Held held = Observed::hold();
        const bool alone = !file.mpio || (file.members && file.members->size == 1);
        writes_ = alone && file.writable;
        // Ranks that open a file together may be reading what one of them made alone.
        wanted_ = (alone || held->regions.has_opens()) &&
                  std::max(held->header.ranks, held->header.launcher_size) > 1 && held->regions.wants_open(writes_);
    }
    const SavedErrno saved;
    if (wanted_ && creates && stat(file.name.c_str(), &before_) != 0) before_ = {};
}

void LoneOpening::succeeded(const format::Record& call, File& file) const {
    using format::LoneOpen;
    const SavedErrno saved;
    struct stat after{};
    if (!wanted_ || stat(file.name.c_str(), &after) != 0 || !S_ISREG(after.st_mode)) return;
    // A file that lives in memory only borrows the name.
    if (creates_ && after.st_ino == before_.st_ino && after.st_size == before_.st_size &&
        nanoseconds(after.st_mtim) == nanoseconds(before_.st_mtim))
        return;
    const FileIdentity identity(file.name);
    LoneOpen open{.place = identity.place, .opened_ns = now_ns(), .path = call.path, .file = {}};
    if (writes_) open.flags |= LoneOpen::writes;
    if (creates_) open.flags |= LoneOpen::creates;
    if (before_.st_ino != 0) open.flags |= LoneOpen::existed;
    if (is_networked(identity.path)) {
        open.flags |= LoneOpen::networked;
    } else {
        // Folders on different disks can have one number.
        open.place = mix(open.place, after.st_dev);
    }
    open.file.assign_tail(std::string_view(identity.path).substr(identity.path.rfind('/') + 1));
    file.lone_open = Observed::hold()->regions.add(open);
}

void note_lone_close(const File& file) {
    if (file.lone_open != nullptr) format::publish(file.lone_open->closed_ns, now_ns());
}

}  // namespace rollcall::hdf5
