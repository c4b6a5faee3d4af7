"""What a link or its application shows to be a view or an action is left out without a sample."""

import pytest

from crawler_project.policy.applications import applications
from tests.support.server import image, page


def test_twins_and_sign_in_forms_need_no_sample(crawl, serve):
    head = "<link rel=alternate type=application/rss+xml href=/f><link rel=shortlink href=/?p=1>"
    links = "<a href='/login?next=/'>In</a><a href=/s/1/edit>Edit</a><a href=/login>In</a>"
    site = serve({"/": head + links, "*": "other"})
    crawl(site)
    assert site.asked() == ["/", "/login"]
    crawl(site, FOLLOW_VIEWS="edit", ACCEPT_TYPE="*/*")
    assert set(site.asked()) == {"/", "/login", "/f", "/s/1/edit"}


def test_an_application_is_known_only_where_it_shows_itself(crawl, serve):
    links = page("/index.php?title=Tea&action=history", "/index.php/Delete")
    missing = '<div id=mw-content-text><a class=new href="/index.php?title=No&action=edit&redlink=1">No</a></div>'
    wiki, other = serve({"/": links + missing, "*": "text"}), serve({"/": links, "*": "text"}, "127.0.0.2")
    crawl(f"{wiki.url()} {other.url()}")
    assert wiki.asked() == ["/", "/index.php/Delete"]
    assert len(other.asked()) == 3
    assert "MediaWiki: an edit form, a history" in crawl.command("why", "/index.php?title=Tea&action=history").out
    (found,) = crawl.command("report", "--json").json()["soft_404"]
    assert "title=No" in found["url"]
    assert found["links"][0]["text"] == "No"
    assert "2 views" in crawl.command("report").out


KNOWN = """
MediaWiki page /wiki/Tea /w/index.php?title=Tea /w/index.php?title=Category:Teas&pagefrom=M /wiki/Hilfe:Abmelden
MediaWiki page /wiki/Aide:Déconnexion /wiki/帮助:退出 /wiki/Spezial:Meine_Sprache/Tee /wiki/特殊:文件路径/a.pdf
MediaWiki page /wiki/Special:Redirect/file/a.pdf /wiki/Special:PrefixIndex/Help:Tea/ /w/index.php?curid=12
MediaWiki page /wiki/Api.php
MediaWiki view /w/index.php?title=Tea&oldid=3 /wiki/特殊:链入页面/茶 /w/index.php?title=Special%3ALog
MediaWiki view /wiki/Special:Redirect/revision/3 /wiki/Special:PrefixIndex /w/index.php?curid=12&diff=4
MediaWiki view /w/api.php?action=rsd
MediaWiki action /w/index.php?title=Tea&action=rollback&from=Ann /wiki/Special:UserLogout /wiki/Special:Logout
MediaWiki action /wiki/Especial:Salida_del_usuario /wiki/Служебная:Завершение_сеанса /wiki/特別:ログアウト
WordPress page /?p=7 /2020/01/feeding-cats/ /tag/tea/page/2/ /wp-admin/css/a.css /tag/feed/ /category/feed/
WordPress page /product-category/feed/ /tag/embed/ /tag/trackback/ /shop/?orderby=date /shop/page/2/?orderby=date
WordPress page /?page_id=7&preview=true
WordPress view /tea/feed/ /tea/?replytocom=5 /wp-json/wp/v2/posts/7 /tag/tea/feed/ /tag/feed/feed/ /tea/embed/
WordPress action /wp-admin/post.php?post=7&action=edit /wp-activate.php?key=ab
WordPress action /wp-login.php?action=confirmaction&request_id=3 /wp-cron.php /wp-mail.php
Discuz page /forum.php?mod=viewthread&tid=3&extra=&page=2 /forum.php?mod=viewthread&tid=3&extra=page%3D1
Discuz page /thread-3-1-1.html /forum.php?mod=forumdisplay&fid=2&page=3 /home.php?mod=task
Discuz page /home.php?mod=task&do=view&id=2
Discuz page /forum.php?mod=forumdisplay&fid=2&filter=author&orderby=dateline&page=2
Discuz page /forum.php?mod=viewthread&tid=3&ordertype=1&page=2
Discuz page /forum.php?mod=guide&view=my&type=thread&filter=save /forum.php?mod=viewthread&tid=3&mobile=2
Discuz view /forum.php?mod=post&action=reply&tid=3
Discuz view /forum.php?mod=forumdisplay&fid=2&filter=lastpost&orderby=lastpost
Discuz view /forum.php?mod=viewthread&tid=3&page=1&authorid=5
Discuz view /forum.php?mod=viewthread&tid=3&extra=page%3D1&ordertype=1 /forum.php?mobile=yes
Discuz view /forum.php?mod=viewthread&tid=3&mobile=no
Discuz action /member.php?mod=logging&action=logout&formhash=ab12 /home.php?mod=spacecp&ac=favorite&id=3
Discuz action /forum.php?mod=misc&action=pubsave&tid=3 /forum.php?mod=misc&action=replynotice&op=ignore&tid=3
Discuz action /forum.php?mod=misc&action=removeindexheats&tid=3 /forum.php?mod=misc&action=debatevote&tid=3
Discuz action /forum.php?mod=group&action=join&fid=2 /member.php?mod=switchstatus /home.php?mod=task&do=apply&id=2
phpBB page /viewtopic.php?f=2&t=3&start=10 /viewforum.php?f=2 /memberlist.php?mode=viewprofile&u=2
phpBB page /viewtopic.php?f=2&t=3&st=0&sk=t&sd=a&start=15 /memberlist.php?sk=c&sd=d&start=25
phpBB page /viewforum.php?f=2&style=2 /viewtopic.php?t=3&view=viewpoll /ucp.php?mode=terms
phpBB page /ucp.php?mode=privacy /adm/viewtopic.php?t=3
phpBB view /viewtopic.php?p=9 /posting.php?mode=reply&t=3 /viewtopic.php?t=3&view=print
phpBB view /viewforum.php?f=2&sk=t&sd=a /index.php?style=2
phpBB action /viewtopic.php?t=3&watch=topic&hash=ab /ucp.php?mode=logout /ucp.php?mode=restore_perm
phpBB action /ucp.php?mode=activate&u=2&k=ab /adm/index.php
Discourse page /t/remove-user/12 /t/tea/12?page=2 /c/tea/5 /c/admin/5 /c/docs/admin/7 /t/session/12
Discourse page /u/admin/summary /tag/search /tag/login /t/raw/12 /c/my/4 /uploads/short-url/ab.json
Discourse page /c/tea/5?ascending=false&order=created&page=1 /top?page=1&period=all /c/tea/5/l/top?page=1
Discourse page /t/tea/12?u=ann
Discourse view /t/tea/12/3 /t/tea/12.rss /latest?order=views /search?q=tea /forum/raw/12 /p/12 /my/preferences
Discourse action /admin/users /forum/session/sso
Drupal page /node/3 /tea?page=2 /guides/admin/backups /guides/admin/config /admin/backups
Drupal page /services/print/posters /poultry/feed /guides/user/password-policy /docs/node/add-a-peer
Drupal page /media/2020/edit-suite /docs/jsonapi/filtering /news?sort_by=created&sort_order=DESC&page=1
Drupal page /news?sort_by=created /tea?order=title&sort=asc /tours?destination=12 /system/files/a.pdf?token=ab12
Drupal view /comment/reply/node/3/comment /user/login?destination=/node/3 /taxonomy/term/3/feed /print/3
Drupal view /print/pdf/node/3 /book/export/html/3 /jsonapi/node/article /node/add/page /?q=comment/reply/3
Drupal view /?q=user/login
Drupal action /user/logout /node/3/edit /admin/config /de/admin/people /index.php/admin/modules
Drupal action /site/admin/reports/status/run-cron /site/admin/compact/on /comment/3/approve /comment/3/delete
Drupal action /user/3/cancel/confirm/1/ab /user/reset/3/1/ab/login /cron.php /?q=user/logout
Drupal action /index.php?q=node/3/edit /?q=admin/config /node/3/revisions/4/revert
Confluence page /display/TEA/Green /pages/viewpage.action?pageId=3 /display/ADMIN/Backups
Confluence page /spaces/ADMIN/pages/41/Upgrades /display/REST/Paging /wiki/spaces/rest/pages/4/Paging
Confluence page /display/DOC/ExportWord+tips /display/POT/Glazes?src=contextnavpagetreemode
Confluence page /display/TEA/Green?showComments=true /display/TEA/Green?showChildren=true
Confluence page /display/TEA/Green?focusedCommentId=9
Confluence page /pages/viewpageattachments.action?pageId=3&sortBy=date&startIndex=20
Confluence view /pages/viewpreviousversions.action?pageId=3 /rest/api/content/3 /wiki/rest/api/space
Confluence view /exportword?pageId=3 /display/TEA/Green?showComments=true&showCommentArea=true
Confluence action /pages/editpage.action?pageId=3 /pages/removepage.action?pageId=3 /admin/console.action
Confluence action /confluence/admin/users/browseusers.action
Confluence action /pages/createpage-entervariables.action?templateId=3&spaceKey=TEA
Trac page /wiki/TracAdmin /wiki/admin /ticket/3 /report/1?asc=1&page=2 /timeline /milestone/admin
Trac page /attachment/ticket/3/admin.png /raw-attachment/ticket/3/admin /changeset/12/trunk/admin
Trac page /export/12/trunk/admin/a.py /chrome/common/css/admin.css /admin-tools/ticket/3 /query?version=1.0
Trac page /query?status=new&order=id&desc=1&page=2 /attachment/ticket/3/a.pdf?format=raw
Trac view /wiki/Tea?version=1 /wiki/Tea?action=history /report/1?sort=id /ticket/3?replyto=2
Trac view /browser/trunk?order=name&desc=1 /query?status=new&format=csv /browser/a.c?rev=3
Trac action /logout /wiki/Tea?action=delete /trac/admin/general/perm
cgit page /tea.git/tree/diff/a.c /tea.git/commit/?id=3e81db /tea.git/log/?ofs=50 /tea.git/log/?h=dev
cgit page /cgit/patch/ /cgit/atom/log/ /cgit/log/refs/ /cgit/diff/commit/?id=3e81db /git/plain/tea.git/
cgit page /tea.git/about/diff/a.md /cgit/patch/snapshot/patch-1.tar.gz /tea.git/plain/manual.pdf
cgit page /tea.git/plain/img/a.png /?s=idle&ofs=50 /tea.git/log/?ofs=50&showmsg=1
cgit view /tea.git/tree/a.c?id=3e81db /tea.git/commit/a.c?id=3e81db /tea.git/blame/a.c /tea.git/diff/?h=dev
cgit view /tea.git/patch/?id=3e81db /tea.git/atom/?h=master /tea.git/log/src/a.c /tea.git/plain/a.c
cgit view /tea.git/plain/manual.pdf?id=3e81db /?s=idle
gitweb page /?p=tea.git;a=blob;f=a.c;hb=HEAD /?p=tea.git;a=commitdiff;h=3e81db /?p=tea.git;a=shortlog;pg=1
gitweb view /?p=tea.git;a=history;f=a.c /?p=tea.git;a=commitdiff;h=3e81db;ds=sidebyside
DokuWiki action /doku.php?id=tea&do=preview
""".strip().splitlines()


@pytest.mark.parametrize("line", KNOWN)
def test_what_is_known_of_applications(line):
    name, kind, *targets = line.split()
    known = applications()[name]
    for url in (f"https://a.test{target}" for target in targets):
        assert ("action" if known.action_at(url) else "view" if known.view_at(url) else "page") == kind, url


def test_a_folder_listing_is_not_sorted_in_every_way(crawl, serve):
    site = serve({"/": page("?C=N;O=D", "?C=M;O=A", "a.html", title="Index of /"), "*": "a"})
    crawl(site)
    assert site.asked() == ["/", "/a.html"]


def test_a_link_to_a_known_view_leads_to_its_article(crawl, serve):
    mark = "<div id=mw-content-text></div>"
    views = "/index.php?title=Tea&action=history", "/wiki/Special:RecentChanges"
    site = serve({"/": page("/wiki/Tea", extra=mark), "/wiki/Tea": page(*views, extra=mark)})
    crawl(site)
    with crawl.catalogue() as catalogue:
        history, changes = (catalogue.shown_for(site.url(view)) for view in views)
    assert history.url == site.url("/wiki/Tea")
    assert changes is None


def test_a_forums_attached_pictures_are_saved(crawl, serve):
    markup = '<img src=none.gif file="small.png" zoomfile = "large.png"><include file="header.png">'
    site = serve({"/": markup, "*": image()})
    crawl(site)
    assert set(site.asked()) == {"/", "/none.gif", "/small.png", "/large.png"}
